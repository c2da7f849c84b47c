package topic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/poll"
)

const (
	// surveyTimeout bounds the wait for a broker that is listed but hangs.
	surveyTimeout = 10 * time.Second
	// settleTimeout bounds the wait for every broker to show a change that Kafka has accepted.
	settleTimeout = 30 * time.Second
)

// reader reads topics by name, now. Brokers learn of a change one by one, so
// where it matters it asks them all.
type reader struct {
	anyBroker   *batcher[string, *Topic]
	everyBroker *batcher[string, []*Topic] // a view per broker that answers
}

type readFunc func(context.Context, kmsg.Requestor, []string) (answers[*Topic], error)

func (a *Admin) newReader(read readFunc) reader {
	itself := func(name string) string { return name }
	return reader{
		anyBroker: newBatcher(itself, func(ctx context.Context, names []string) (answers[*Topic], error) {
			return read(ctx, a.client, names)
		}),
		everyBroker: newBatcher(itself, func(ctx context.Context, names []string) (answers[[]*Topic], error) {
			return a.survey(ctx, read, names)
		}),
	}
}

func (a *Admin) survey(ctx context.Context, read readFunc, names []string) (answers[[]*Topic], error) {
	live, err := a.liveCluster(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	views, failures := make([]answers[*Topic], len(live.brokers)), make([]error, len(live.brokers))
	var inFlight sync.WaitGroup
	for i, broker := range live.brokers {
		inFlight.Go(func() { views[i], failures[i] = read(ctx, a.client.Broker(int(broker.NodeID)), names) })
	}
	inFlight.Wait()
	// A broker that is down catches up before it serves anyone, so one answer is enough.
	if !slices.Contains(failures, nil) {
		return nil, failures[0]
	}
	all := make(answers[[]*Topic], len(names))
	for _, name := range names {
		var merged answer[[]*Topic]
		for i, view := range views {
			if failures[i] != nil {
				continue
			}
			if one := view.about(name); one.err != nil {
				merged.err = one.err
			} else {
				merged.value = append(merged.value, one.value)
			}
		}
		all[name] = merged
	}
	return all, nil
}

func (a *Admin) liveCluster(ctx context.Context) (*cluster, error) {
	if known := a.cluster.Load(); known != nil {
		return known, nil
	}
	return a.refreshCluster(ctx)
}

func (a *Admin) refreshCluster(ctx context.Context) (*cluster, error) {
	_, err := a.readLayouts(ctx, a.client, []string{})
	return a.cluster.Load(), err
}

// find returns the topics that exist. One is left out only if every live broker says that it does not.
func (r reader) find(ctx context.Context, names ...string) (map[string]*Topic, error) {
	found := make(map[string]*Topic, len(names))
	var doubtful []string
	var failures []error
	for i, first := range r.anyBroker.do(ctx, names...) {
		switch {
		case first.value != nil:
			found[names[i]] = first.value
		case refused(first.err):
			failures = append(failures, readFailure(names[i], first.err))
		default:
			doubtful = append(doubtful, names[i])
		}
	}
	for i, views := range r.everyBroker.do(ctx, doubtful...) {
		if at := slices.IndexFunc(views.value, func(t *Topic) bool { return t != nil }); at >= 0 {
			found[doubtful[i]] = views.value[at]
		} else {
			failures = append(failures, readFailure(doubtful[i], views.err))
		}
	}
	return found, errors.Join(failures...)
}

func readFailure(name string, err error) error {
	if _, ofConfig := errors.AsType[configError](err); ofConfig {
		return readingConfig.failed(name, err)
	}
	return describing.failed(name, err)
}

// await waits until shows holds for each topic on every live broker. Its argument is nil
// where the broker does not know the topic.
func (r reader) await(ctx context.Context, names []string, shows func(name string, t *Topic) bool) error {
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	err := poll.Until(ctx, func() (bool, error) {
		var behind []string
		for i, views := range r.everyBroker.do(ctx, names...) {
			if refused(views.err) {
				return false, views.err
			}
			if views.err != nil || slices.ContainsFunc(views.value, func(t *Topic) bool { return !shows(names[i], t) }) {
				behind = append(behind, names[i])
			}
		}
		names = behind
		return len(behind) == 0, nil
	})
	if err != nil {
		return fmt.Errorf("the change to %q was accepted, but not every broker shows it yet (%w)", names, err)
	}
	return nil
}

// verify refuses the topics that only share their name with an owned one.
func (o Owned) verify(found map[string]*Topic) error {
	var strangers []error
	for _, name := range o.names() {
		if t := found[name]; t != nil && t.ID != o[name] {
			strangers = append(strangers, &RecreatedError{Name: name, Owned: o[name], Found: t.ID})
		}
	}
	return errors.Join(strangers...)
}

// findOwned is find for the owned topics.
func (r reader) findOwned(ctx context.Context, owned Owned) (map[string]*Topic, error) {
	found, err := r.find(ctx, owned.names()...)
	return found, errors.Join(err, owned.verify(found))
}
