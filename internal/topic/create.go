package topic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"sluice.local/terraform-provider-sluice/internal/poll"
)

// createTimeout bounds the retries of a creation that is throttled or goes unanswered.
const createTimeout = 2 * time.Minute

// Created is a new topic.
type Created struct {
	ID ID
	// ReplicationFactor is 0 if the broker has not said.
	ReplicationFactor int16
}

// checkAbsent fails before anything is made. It is also what lets a creation
// whose answer was lost take the topic for its own.
func (a *Admin) checkAbsent(ctx context.Context, specs []Spec) error {
	names := specNames(specs)
	var failures []error
	for i, reply := range a.layouts.anyBroker.do(ctx, names...) {
		if reply.value != nil {
			failures = append(failures, &ExistsError{names[i]})
		}
		failures = append(failures, describing.failed(names[i], reply.err))
	}
	return errors.Join(failures...)
}

func specNames(specs []Spec) []string {
	names := make([]string, len(specs))
	for i, spec := range specs {
		names[i] = spec.Name
	}
	return names
}

// createAll makes all of the topics, or none.
func (r *run) createAll(ctx context.Context, specs []Spec) error {
	created, err := r.createEach(ctx, specs)
	made := Owned{}
	for name, t := range created {
		made[name] = t.ID
	}
	settling := r.layouts.await(ctx, made.names(), func(name string, t *Topic) bool { return t != nil && t.ID == made[name] })
	if err == nil {
		r.Created = created
		r.notePending(settling)
		return nil
	}
	if undoErr := r.apply(context.WithoutCancel(ctx), Goal{Owned: made}); undoErr != nil {
		// Not wrapped: the ways out of a refused deletion do not apply to a topic that is in no state.
		return errors.Join(err, fmt.Errorf("the new topics %q could not be removed again, so delete or import them: %s", made.names(), undoErr.Error()))
	}
	return err
}

func (a *Admin) createEach(ctx context.Context, specs []Spec) (map[string]Created, error) {
	ctx, cancel := context.WithTimeout(ctx, createTimeout)
	defer cancel()
	created := map[string]Created{}
	failures := map[string]error{}
	unanswered := map[string]bool{}
	pending := specs
	// Running out of time leaves each pending topic's last failure to report.
	_ = poll.Until(ctx, func() (bool, error) {
		var again []Spec
		// An interrupt must not lose the answer: a topic that is not recorded needs an import.
		for i, reply := range a.create.do(context.WithoutCancel(ctx), pending...) {
			spec := pending[i]
			if errors.Is(reply.err, kerr.TopicAlreadyExists) {
				reply.err = &ExistsError{spec.Name}
				if unanswered[spec.Name] {
					reply.value, reply.err = a.recognize(ctx, spec)
				}
			}
			_, taken := errors.AsType[*ExistsError](reply.err)
			switch failures[spec.Name] = reply.err; {
			case reply.err == nil:
				created[spec.Name] = reply.value
			case !taken && !refused(reply.err):
				unanswered[spec.Name] = unanswered[spec.Name] || mayHaveWorked(reply.err)
				again = append(again, spec)
			}
		}
		if pending = again; len(pending) > 0 {
			_, _ = a.refreshCluster(ctx) // if it fails, so does the next attempt
		}
		return len(pending) == 0, nil
	})
	var all []error
	for _, name := range specNames(specs) {
		all = append(all, creating.failed(name, failures[name]))
	}
	return created, errors.Join(all...)
}

func mayHaveWorked(err error) bool {
	answer, answered := errors.AsType[*kerr.Error](err)
	return !answered || slices.Contains([]*kerr.Error{kerr.RequestTimedOut, kerr.NetworkException}, answer)
}

// recognize returns the topic that an unanswered request has made: it was absent
// just before, and is exactly what was asked for.
func (a *Admin) recognize(ctx context.Context, spec Spec) (Created, error) {
	found, err := a.descriptions.find(ctx, spec.Name)
	t := found[spec.Name]
	if t == nil {
		return Created{}, errors.Join(err, errPartialReply)
	}
	if rest, err := alter(t, spec, nil); err != nil || rest.configures() || rest.grows() || rest.moves() {
		return Created{}, &ExistsError{spec.Name}
	}
	return Created{t.ID, ReplicationFactor(t)}, nil
}
