package topic_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"sluice.local/terraform-provider-sluice/internal/topic"
	"sluice.local/terraform-provider-sluice/internal/topic/topictest"
)

const terraformParallelism = 10

func numbered(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("t%04d", i))
	}
	return names
}

// asTerraform calls each for every topic, ten at a time and in no order.
func asTerraform(t *testing.T, owned topic.Owned, each func(name string) error) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(terraformParallelism)
	for name := range owned {
		group.Go(func() error { return each(name) })
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
}

func refreshAll(t *testing.T, admin *topic.Admin, owned topic.Owned) {
	t.Helper()
	asTerraform(t, owned, func(name string) error {
		found, err := admin.Refresh(t.Context(), topic.Owned{name: owned[name]})
		if err == nil && found[name] == nil {
			err = fmt.Errorf("%s is not found", name)
		}
		return err
	})
}

// delay holds every request of a kind, as a distant broker would.
func (f fake) delay(key kmsg.Key, by time.Duration) {
	f.Fake.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.SleepControl(func() { time.Sleep(by) })
		return nil, nil, false
	})
}

func TestRefreshSharesRequests(t *testing.T) {
	f := newFake(t)
	owned := f.own(1, nil, numbered(5000)...)
	listings := f.count(func(r kmsg.Request) bool {
		metadata, ok := r.(*kmsg.MetadataRequest)
		return ok && metadata.Topics == nil
	})
	requests := f.count(func(kmsg.Request) bool { return true })
	f.delay(kmsg.Metadata, 50*time.Millisecond)

	few := maps.Clone(owned)
	maps.DeleteFunc(few, func(name string, _ topic.ID) bool { return name >= "t0010" })
	refreshAll(t, f.run(), few)
	if listings.Load() != 0 {
		t.Fatal("a state of ten topics listed the cluster")
	}

	requests.Store(0)
	refreshAll(t, f.run(), owned)
	if n := requests.Load(); n >= 30 || listings.Load() != 1 {
		t.Fatalf("5,000 topics took %d requests, with sign-ins, and %d listings", n, listings.Load())
	}
}

func TestWritesShareRequests(t *testing.T) {
	f := newFake(t)
	admin, wanted := f.run(), topic.Owned{}
	for _, name := range numbered(100) {
		wanted[name] = topic.ID{}
	}
	creations := f.count(ofKind(kmsg.CreateTopics))
	f.delay(kmsg.CreateTopics, 20*time.Millisecond)
	asTerraform(t, wanted, func(name string) error {
		_, err := admin.Apply(t.Context(), topic.Goal{Specs: specs(name)})
		return err
	})
	if n := creations.Load(); n > 35 {
		t.Fatalf("100 topics took %d CreateTopics requests", n)
	}
}

func TestATopicNewerThanTheSnapshotIsFound(t *testing.T) {
	f := newFake(t)
	admin := f.run()
	refreshAll(t, admin, f.own(1, nil, numbered(50)...))
	refreshAll(t, admin, f.own(1, nil, "late"))
}

func TestOneDeniedTopicOfAHundred(t *testing.T) {
	for permission, operation := range map[string]kadm.ACLOperation{"Describe on": kadm.OpAll, "DescribeConfigs on": kadm.OpDescribeConfigs} {
		t.Run(permission, func(t *testing.T) {
			f := newFake(t)
			owned := f.own(1, nil, numbered(100)...)
			denied := topic.Owned{"t0042": owned["t0042"]}
			delete(owned, "t0042")
			admin := f.runAs(f.User(topictest.Allow("t", kadm.OpDescribe, kadm.OpDescribeConfigs), topictest.Deny("t0042", operation)))
			refreshAll(t, admin, owned)
			_, err := admin.Refresh(t.Context(), denied)
			expectError[*kerr.Error](t, err, `"t0042"`, "permission "+permission)
		})
	}
}

func TestALaggingBrokerCannotDeclareATopicGone(t *testing.T) {
	f := newFake(t, kfake.NumBrokers(3))
	owned := f.own(1, nil, "a")
	f.Fake.Fault(lagging(0, -1), lagging(1, -1))
	for range 5 {
		refreshAll(t, f.run(), owned)
	}
}

func TestABadReadIsAnError(t *testing.T) {
	metadata, configs := []kmsg.Key{kmsg.Metadata}, []kmsg.Key{kmsg.DescribeConfigs}
	for name, fault := range map[string]kfake.Fault{
		"a partition without replicas": {Keys: metadata, Topic: "a", Partitions: []int32{1}, Err: kerr.ReplicaNotAvailable},
		"a topic without a leader":     {Keys: metadata, Topic: "a", Err: kerr.LeaderNotAvailable},
		"settings that time out":       {Keys: configs, Err: kerr.RequestTimedOut},
		"settings that are not found":  {Keys: configs, Err: kerr.UnknownTopicOrPartition},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t)
			owned := f.own(3, nil, "a")
			fault.Count = -1
			f.Fake.Fault(fault)
			_, err := f.run().Refresh(t.Context(), owned)
			expectError[error](t, err, `topic "a"`)
		})
	}
}

func TestATopicLeftOutOfTheAnswerIsNotGone(t *testing.T) {
	f := newFake(t)
	owned, admin := f.own(1, nil, "a"), f.run()
	cluster, err := f.Operator.Admin.BrokerMetadata(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	f.Fake.ControlKey(kmsg.Metadata.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.KeepControl()
		only := cluster.Brokers[0]
		return &kmsg.MetadataResponse{Version: request.GetVersion(), Brokers: []kmsg.MetadataResponseBroker{{Host: only.Host, Port: only.Port}}}, nil, true
	})
	_, err = admin.Refresh(t.Context(), owned)
	expectError[error](t, err, `topic "a"`, "left it out")
}
