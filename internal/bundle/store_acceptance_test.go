//go:build acceptance

package bundle_test

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/bundle/bundletest"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func TestTopicStoreOnThreeBrokers(t *testing.T) {
	testStore(t, func(t *testing.T) place { return topicPlace(t, acctest.ThreeBrokerKafka(t), acctest.Name("_sluice")) })
}

func TestAKilledWriterLeavesNoLockAndNoChange(t *testing.T) {
	cluster, topic := acctest.ThreeBrokerKafka(t), acctest.Name("_sluice")
	p := topicPlace(t, cluster, topic)
	written := bundletest.In(t, p.open())
	killed := acctest.Client(t, cluster.Bootstrap[0], cluster.Admin, kgo.TransactionalID(topic), kgo.TransactionTimeout(10*time.Minute))
	if err := errors.Join(killed.BeginTransaction(), killed.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Key: []byte("tenant/first")}).FirstErr()); err != nil {
		t.Fatal(err)
	}
	if n := len(read(t, p.open(), 0).Entries()); n != 1 {
		t.Errorf("a reader sees %d entries during the open transaction", n)
	}
	written.Put("second", bundle.Tenant{})
	if err := killed.EndTransaction(t.Context(), kgo.TryCommit); err == nil {
		t.Error("the fenced writer could commit")
	}
	if n := len(read(t, p.open(), 0).Entries()); n != 2 {
		t.Errorf("the bundle has %d entries, want 2", n)
	}
}
