package topic

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

// CheckDelete makes the checks of an Apply that deletes every owned topic.
func (a *Admin) CheckDelete(ctx context.Context, owned Owned, force bool) error {
	live, err := a.layouts.findOwned(ctx, owned)
	if err != nil {
		return err
	}
	goal := Goal{Owned: owned, ForceDestroy: force}
	changes, err := goal.changesFrom(live)
	return errors.Join(err, a.checkSafety(ctx, goal, changes))
}

func (a *Admin) checkEmpty(ctx context.Context, topics []*Topic) error {
	var refusals []error
	for i, held := range a.contents(ctx, topics...) {
		if held.err != nil {
			refusals = append(refusals, fmt.Errorf("cannot tell whether topic %q holds records: %w", topics[i].Name, held.err))
		} else if held.value.total() > 0 {
			refusals = append(refusals, fmt.Errorf("topic %q holds %s", topics[i].Name, held.value))
		}
	}
	if len(refusals) > 0 {
		return &DeletionError{errors.Join(refusals...)}
	}
	return nil
}

func (r *run) deleteAll(ctx context.Context, topics []*Topic) error {
	deleted := Owned{}
	var failures []error
	for i, reply := range r.remove.do(ctx, topics...) {
		if t := topics[i]; reply.err == nil || errors.Is(reply.err, kerr.UnknownTopicID) {
			deleted[t.Name] = t.ID
		} else {
			failures = append(failures, deleting.failed(t.Name, reply.err))
		}
	}
	// A replacement is about to ask whether the name is free.
	r.notePending(r.layouts.await(ctx, deleted.names(), func(name string, t *Topic) bool { return t == nil || t.ID != deleted[name] }))
	return errors.Join(failures...)
}
