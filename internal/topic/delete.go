package topic

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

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
