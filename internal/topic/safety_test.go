package topic_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/topic"
)

func TestOneTopicWithRecordsProtectsItsSiblings(t *testing.T) {
	f := newFake(t, kfake.NumBrokers(3))
	owned := f.own(4, nil, "empty", "full")
	f.Write("full", 2, 0)
	_, err := f.run().Apply(t.Context(), topic.Goal{Owned: owned})
	expectError[*topic.DeletionError](t, err, `"full" holds 8 records`)
	if !f.Exists("empty") || f.Records("full") != 8 {
		t.Fatal("something was deleted")
	}

	for partition := range int32(4) {
		if err := f.Fake.DeleteRecords("full", partition, 2); err != nil {
			t.Fatal(err)
		}
	}
	apply(t.Context(), t, f.run(), topic.Goal{Owned: owned})
	if f.Exists("empty") || f.Exists("full") {
		t.Fatal("topics whose records have all expired were kept")
	}
}

func TestAPartitionThatCannotBeCountedIsNotDeleted(t *testing.T) {
	f := newFake(t)
	owned := f.own(3, nil, "a")
	f.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Partitions: []int32{2}, Err: kerr.KafkaStorageError, Count: -1})
	_, err := f.run().Apply(t.Context(), topic.Goal{Owned: owned})
	expectError[*topic.DeletionError](t, err, `cannot tell whether topic "a" holds records`, "partition 2")
}

func TestCountingFollowsALeaderThatHasMoved(t *testing.T) {
	f := newFake(t, kfake.NumBrokers(2))
	owned, admin := f.own(1, nil, "a"), f.run()
	f.Write("a", 1, 0)
	refreshAll(t, admin, owned)
	if err := f.Fake.MoveTopicPartition("a", 0, 1-f.Fake.LeaderFor("a", 0)); err != nil {
		t.Fatal(err)
	}
	_, err := admin.Plan(t.Context(), topic.Goal{Owned: owned})
	expectError[*topic.DeletionError](t, err, "holds 1 record")
}

func TestCountingWaitsForALeaderElection(t *testing.T) {
	f := newFake(t)
	owned := f.own(1, nil, "a")
	f.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Err: kerr.NotLeaderForPartition, Count: 3})
	if _, err := f.run().Plan(t.Context(), topic.Goal{Owned: owned}); err != nil {
		t.Fatal(err)
	}
}

func TestATopicCreatedAgainAfterTheLastCheckSurvives(t *testing.T) {
	f := newFake(t)
	owned := f.own(1, nil, "a")
	f.Fake.ControlKey(kmsg.DeleteTopics.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.DropControl()
		f.Fake.SleepControl(func() {
			if err := f.Fake.DeleteTopic("a"); err != nil {
				t.Error(err)
			}
			f.own(1, nil, "a")
		})
		return nil, nil, false
	})
	goal := topic.Goal{Owned: owned, ForceDestroy: true}
	apply(t.Context(), t, f.run(), goal)
	if !f.Exists("a") {
		t.Fatal("the stranger's topic was deleted")
	}
	_, err := f.run().Apply(t.Context(), goal)
	expectError[*topic.RecreatedError](t, err, owned["a"].String())
}

func TestExpiry(t *testing.T) {
	type config = map[string]string
	const hour, day, week = "3600000", "86400000", "604800000"
	for name, test := range map[string]struct {
		before, after config
		refusal       string
	}{
		"longer":                       {config{"retention.ms": day}, config{"retention.ms": week}, ""},
		"shorter, yet enough":          {config{"retention.ms": week}, config{"retention.ms": day}, ""},
		"too short":                    {config{"retention.ms": week}, config{"retention.ms": hour}, "goes back to"},
		"too short, from unlimited":    {config{"retention.ms": "-1"}, config{"retention.ms": " +3600000"}, "goes back to"},
		"unlimited":                    {config{"retention.ms": day}, config{"retention.ms": "-1"}, ""},
		"smaller, yet enough":          {nil, config{"retention.bytes": "1000000"}, ""},
		"too small":                    {nil, config{"retention.bytes": "1000"}, "bytes"},
		"compaction starts":            {nil, config{"cleanup.policy": "delete, compact"}, "cleanup.policy"},
		"deletion starts":              {config{"cleanup.policy": "compact"}, config{"cleanup.policy": "delete"}, "cleanup.policy"},
		"compaction removed":           {config{"cleanup.policy": "compact"}, nil, "cleanup.policy"},
		"deletion stops":               {config{"cleanup.policy": "compact,delete"}, config{"cleanup.policy": "compact"}, ""},
		"retention that does not bite": {config{"cleanup.policy": "compact"}, config{"cleanup.policy": "compact", "retention.ms": hour}, ""},
		"tombstones go sooner":         {config{"cleanup.policy": "compact"}, config{"cleanup.policy": "compact", "delete.retention.ms": "1"}, "delete.retention.ms"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t)
			goal := func(name string) topic.Goal {
				return topic.Goal{
					Owned:     f.own(2, test.before, name),
					OwnedKeys: slices.Collect(maps.Keys(test.before)),
					Specs:     []topic.Spec{{Name: name, Partitions: 2, Config: test.after}},
				}
			}
			apply(t.Context(), t, f.run(), goal("empty"))

			full := goal("full")
			f.Write("full", 3, 2*time.Hour)
			if test.refusal != "" {
				_, planErr := f.run().Plan(t.Context(), full)
				_, applyErr := f.run().Apply(t.Context(), full)
				expectError[*topic.ExpiryError](t, planErr, test.refusal)
				expectError[*topic.ExpiryError](t, applyErr, test.refusal)
				if got := f.Overrides("full"); !maps.Equal(got, test.before) {
					t.Fatalf("a refused change left %v", got)
				}
				full.AllowExpiry = true
			}
			apply(t.Context(), t, f.run(), full)
			if got := f.Overrides("full"); !maps.Equal(got, test.after) {
				t.Fatalf("got %v, want %v", got, test.after)
			}
		})
	}
}
