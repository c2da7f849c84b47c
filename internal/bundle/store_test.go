package bundle_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/bundle/bundletest"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/poll"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func TestMain(m *testing.M) { acctest.Main(m) }

// place is where one bundle is kept. Each store that it opens stands for another process.
type place struct {
	open   func() bundle.Store
	remove func() error
}

func filePlace(t *testing.T) place {
	path := filepath.Join(t.TempDir(), "new folder", "bundle.json")
	return place{func() bundle.Store { return bundle.NewFileStore(path) }, func() error { return os.Remove(path) }}
}

func topicPlace(t *testing.T, cluster *testbed.Kafka, topic string) place {
	config := kafka.Config{BootstrapServers: cluster.Bootstrap, SASL: scram.Auth{User: cluster.Admin.Username, Pass: cluster.Admin.Password}.AsSha512Mechanism()}
	return place{
		open: func() bundle.Store {
			store := bundle.NewTopicStore(config, acctest.Client(t, cluster.Bootstrap[0], cluster.Admin), topic)
			t.Cleanup(store.Close)
			return store
		},
		remove: func() error {
			_, err := acctest.Admin(t, cluster).DeleteTopic(t.Context(), topic)
			return err
		},
	}
}

func read(t *testing.T, store bundle.Store, wait time.Duration) *bundle.Bundle {
	t.Helper()
	b, err := store.Read(t.Context(), wait)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestFileStore(t *testing.T) { testStore(t, filePlace) }

func TestTopicStoreOnEmbeddedKafka(t *testing.T) {
	testStore(t, func(t *testing.T) place { return topicPlace(t, acctest.EmbeddedKafka(t), bundle.DefaultTopic) })
}

func testStore(t *testing.T, newPlace func(*testing.T) place) {
	t.Run("a reader follows", func(t *testing.T) { testFollowing(t, newPlace(t)) })
	t.Run("a missing bundle is not an empty one", func(t *testing.T) { testMissing(t, newPlace(t)) })
	t.Run("writers at once lose nothing", func(t *testing.T) { testRacingWriters(t, newPlace(t)) })
}

func testFollowing(t *testing.T, p place) {
	written, reader := bundletest.In(t, p.open()), p.open()
	first := read(t, reader, 0)
	if read(t, reader, 0) != first || len(first.Entries()) != 1 {
		t.Fatalf("an unchanged bundle was read as a new one, or has %d entries", len(first.Entries()))
	}
	written.Put("second", bundle.Tenant{})
	written.Delete("first", bundle.Tenant{})
	if entries := read(t, reader, 10*time.Second).Entries(); len(entries) != 1 || entries[0].Name != "second" || first.Entries()[0].Name != "first" {
		t.Errorf("the reader has %v, and its earlier snapshot %v", entries, first.Entries())
	}
	written.Delete("second", bundle.Tenant{})
	if empty := read(t, p.open(), 0); empty.ID != first.ID || len(empty.Entries()) != 0 {
		t.Errorf("without entries the bundle is %+v", empty)
	}
}

func testMissing(t *testing.T, p place) {
	reader := p.open()
	_, readErr := reader.Read(t.Context(), 0)
	_, writeErr := bundle.NewWriter(p.open()).Write(t.Context(), bundle.Update("id", owner, "acme", bundle.Tenant{}))
	if !errors.Is(readErr, bundle.ErrMissing) || !errors.Is(writeErr, bundle.ErrMissing) {
		t.Fatalf("reading: %v; updating: %v", readErr, writeErr)
	}

	bundletest.In(t, p.open())
	original := read(t, reader, 0)
	if err := p.remove(); err != nil {
		t.Fatal(err)
	}
	err := poll.Until(t.Context(), func() (bool, error) {
		b, err := reader.Read(t.Context(), 100*time.Millisecond)
		return b != original, err
	})
	if !errors.Is(err, bundle.ErrMissing) {
		t.Fatalf("reading a removed bundle: %v", err)
	}
	bundletest.In(t, p.open())
	if err := read(t, reader, 0).Expect(original.ID); !errors.Is(err, bundle.ErrReplaced) {
		t.Errorf("a new bundle in the old one's place: %v", err)
	}
}

func testRacingWriters(t *testing.T, p place) {
	const writers, rounds = 4, 5
	var wins [rounds]atomic.Int32
	var group sync.WaitGroup
	for w := range writers {
		writer := bundle.NewWriter(p.open())
		group.Go(func() {
			for round := range rounds {
				if _, err := writer.Write(t.Context(), bundle.Create(owner, fmt.Sprintf("own-%d-%d", w, round), bundle.Tenant{})); err != nil {
					t.Error(err)
				}
				_, err := writer.Write(t.Context(), bundle.Create(owner, fmt.Sprintf("contested-%d", round), bundle.Tenant{}))
				if _, lost := errors.AsType[*bundle.ExistsError](err); err == nil {
					wins[round].Add(1)
				} else if !lost {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	for round := range rounds {
		if n := wins[round].Load(); n != 1 {
			t.Errorf("%d writers created contested-%d", n, round)
		}
	}
	if n := len(read(t, p.open(), 0).Entries()); n != (writers+1)*rounds {
		t.Errorf("the bundle has %d entries, want %d", n, (writers+1)*rounds)
	}
}

func TestConcurrentWritesShareCommits(t *testing.T) {
	cluster := acctest.EmbeddedKafka(t)
	var commits atomic.Int32
	cluster.Fake.ControlKey(kmsg.EndTxn.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		commits.Add(1)
		return nil, nil, false
	})
	store := topicPlace(t, cluster, bundle.DefaultTopic).open()
	writer := bundle.NewWriter(store)
	var group sync.WaitGroup
	for i := range 100 {
		group.Go(func() {
			if _, err := writer.Write(t.Context(), bundle.Create(owner, fmt.Sprint("t", i), bundle.Tenant{})); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if n := len(read(t, store, 0).Entries()); n != 100 || commits.Load() > 10 {
		t.Errorf("%d entries took %d commits", n, commits.Load())
	}
}

func TestATopicThatCouldLoseEntriesIsRefused(t *testing.T) {
	cluster := acctest.EmbeddedKafka(t)
	for want, topic := range map[string]struct {
		partitions int32
		cleanup    string
	}{"set it to compact": {1, "compact,delete"}, "a bundle has one": {2, "compact"}} {
		name := acctest.Name("_sluice")
		if err := cluster.Fake.CreateTopic(name, topic.partitions, map[string]string{"cleanup.policy": topic.cleanup}); err != nil {
			t.Fatal(err)
		}
		_, err := bundle.NewWriter(topicPlace(t, cluster, name).open()).Write(t.Context(), bundle.Create(owner, "acme", bundle.Tenant{}))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
