package topic_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/topic"
)

// loseAnswer has the next CreateTopics make a topic, and then hang up.
func (f fake) loseAnswer(name string, partitions int32) {
	f.Fake.ControlKey(kmsg.CreateTopics.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		var err error
		f.Fake.SleepControl(func() { err = f.Fake.CreateTopic(name, partitions, nil) })
		return nil, errors.Join(err, errors.New("hung up")), true
	})
}

func TestCreateSurvives(t *testing.T) {
	create := []kmsg.Key{kmsg.CreateTopics}
	for name, inject := range map[string]func(fake){
		"a lost answer":    func(f fake) { f.loseAnswer("a", 1) },
		"a timeout":        func(f fake) { f.Fake.Fault(kfake.Fault{Keys: create, Err: kerr.RequestTimedOut}) },
		"a quota":          func(f fake) { f.Fake.Fault(kfake.Fault{Keys: create, Err: kerr.ThrottlingQuotaExceeded, Count: 2}) },
		"a new controller": func(f fake) { f.Fake.Fault(kfake.Fault{Keys: create, Err: kerr.NotController}) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t)
			inject(f)
			outcome := apply(t.Context(), t, f.run(), topic.Goal{Specs: specs("a")})
			if want := (topic.Created{ID: f.Layout("a").TopicID, ReplicationFactor: 1}); outcome.Created["a"] != want || outcome.Pending != nil {
				t.Fatalf("got %+v, want %+v", outcome, want)
			}
		})
	}
}

func TestCreateNeverAdopts(t *testing.T) {
	for name, inject := range map[string]func(fake){
		"a topic from before":                 func(f fake) { f.own(1, nil, "a"); f.loseAnswer("other", 1) },
		"another's topic after a lost answer": func(f fake) { f.loseAnswer("a", 2) },
		"a topic that wins the race": func(f fake) {
			f.Fake.ControlKey(kmsg.CreateTopics.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
				f.Fake.DropControl()
				f.Fake.SleepControl(func() { f.own(1, nil, "a") })
				return nil, nil, false
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t)
			inject(f)
			_, err := f.run().Apply(t.Context(), topic.Goal{Specs: specs("a", "b")})
			expectError[*topic.ExistsError](t, err, `"a"`)
			if !f.Exists("a") || f.Exists("b") {
				t.Fatalf("a exists: %t, b exists: %t; only what the call made should be removed", f.Exists("a"), f.Exists("b"))
			}
		})
	}
}

func TestFailedCreateKeepsATopicThatHasRecordsAlready(t *testing.T) {
	f := newFake(t)
	f.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.CreateTopics}, Topic: "b", Err: kerr.PolicyViolation})
	f.Fake.ControlKey(kmsg.ListOffsets.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.DropControl()
		f.Fake.SleepControl(func() { f.Write("a", 1, 0) })
		return nil, nil, false
	})
	_, err := f.run().Apply(t.Context(), topic.Goal{Specs: specs("a", "b")})
	expectError[*kerr.Error](t, err, `cannot create topic "b"`, "could not be removed", "1 record")
	if f.Records("a") != 1 {
		t.Fatal("the record is gone")
	}
}

func lagging(node int32, requests int) kfake.Fault {
	return kfake.Fault{Keys: []kmsg.Key{kmsg.Metadata}, Nodes: []int32{node}, Topic: "a", Err: kerr.UnknownTopicOrPartition, Count: requests}
}

func TestCreateWaitsForALaggingBroker(t *testing.T) {
	f := newFake(t, kfake.NumBrokers(3))
	lag := f.Fake.Fault(lagging(1, 5))
	outcome := apply(t.Context(), t, f.run(), topic.Goal{Specs: specs("a")})
	if lag.Hits() != 5 || outcome.Pending != nil {
		t.Fatalf("returned after %d of 5 stale answers (%v)", lag.Hits(), outcome.Pending)
	}
}

func TestCreateKeepsTheTopicWhenTheWaitTimesOut(t *testing.T) {
	f := newFake(t, kfake.NumBrokers(3))
	f.Fake.Fault(lagging(1, -1))
	admin := f.run()
	if _, err := admin.Lookup(t.Context(), "a"); err != nil { // connects, outside the deadline
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	outcome := apply(ctx, t, admin, topic.Goal{Specs: specs("a")})
	expectError[error](t, outcome.Pending, "not every broker shows it yet")
	if outcome.Created["a"].ID != f.Fake.TopicInfo("a").TopicID {
		t.Fatalf("the topic is not reported: %+v", outcome)
	}
}
