package topic_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	"sluice.local/terraform-provider-sluice/internal/topic"
	"sluice.local/terraform-provider-sluice/internal/topic/topictest"
)

// fake is an embedded cluster, into which tests inject what real ones rarely do.
type fake struct {
	*topictest.Operator
	*testbed.Kafka
	t *testing.T
}

func newFake(t *testing.T, options ...kfake.Opt) fake {
	kafka := acctest.EmbeddedKafka(t, options...)
	return fake{topictest.New(t, kafka), kafka, t}
}

// run returns an Admin that remembers nothing, as in a new run of Terraform.
func (f fake) run(options ...kgo.Opt) *topic.Admin { return f.runAs(f.Kafka.Admin, options...) }

func (f fake) runAs(account testbed.Account, options ...kgo.Opt) *topic.Admin {
	return topic.NewAdmin(acctest.Client(f.t, f.Bootstrap[0], account, options...))
}

// own creates topics and returns them as a state would hold them.
func (f fake) own(partitions int32, config map[string]string, names ...string) topic.Owned {
	f.t.Helper()
	owned := topic.Owned{}
	for _, name := range names {
		if err := f.Fake.CreateTopic(name, partitions, config); err != nil {
			f.t.Fatal(err)
		}
		owned[name] = f.Fake.TopicInfo(name).TopicID
	}
	return owned
}

// count counts the requests from now on that match.
func (f fake) count(matches func(kmsg.Request) bool) *atomic.Int64 {
	n := new(atomic.Int64)
	f.Fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		if matches(request) {
			n.Add(1)
		}
		return nil, nil, false
	})
	return n
}

func ofKind(key kmsg.Key) func(kmsg.Request) bool {
	return func(request kmsg.Request) bool { return request.Key() == key.Int16() }
}

func specs(names ...string) (all []topic.Spec) {
	for _, name := range names {
		all = append(all, topic.Spec{Name: name, Partitions: 1})
	}
	return all
}

func expectError[E error](t *testing.T, err error, words ...string) {
	t.Helper()
	if _, matches := errors.AsType[E](err); !matches {
		t.Fatalf("got %v, want a %T", err, *new(E))
	}
	for _, want := range words {
		if !strings.Contains(err.Error(), want) {
			t.Fatalf("%q does not say %q", err, want)
		}
	}
}

func apply(ctx context.Context, t *testing.T, admin *topic.Admin, goal topic.Goal) topic.Outcome {
	t.Helper()
	outcome, err := admin.Apply(ctx, goal)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}
