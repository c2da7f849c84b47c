package topic

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Preview is what Plan has found out.
type Preview struct {
	Changes
	// Unchecked is a denial that kept the broker from checking the changes, or nil.
	Unchecked error
	// Taken is the topics to create that exist now. A replacement deletes them first.
	Taken []string
}

// Plan works out the changes that lead to the goal, and has the broker check them.
// It refuses those that would lose records. It changes nothing, and needs no
// permission to.
func (a *Admin) Plan(ctx context.Context, goal Goal) (Preview, error) {
	// Terraform plans each resource again just before applying it. Apply makes the
	// same checks, so that plan is only for the guardrails, which judge no deletion.
	applying := a.applying.Load()
	if applying && len(goal.Specs) == 0 {
		return Preview{}, nil
	}
	live, err := a.Refresh(ctx, goal.Owned)
	if err != nil {
		return Preview{}, err
	}
	var preview Preview
	preview.Changes, err = goal.changesFrom(live)
	if err != nil || applying {
		return preview, err
	}
	if err := a.validate(ctx, &preview); err != nil {
		return preview, err
	}
	return preview, a.checkSafety(ctx, goal, preview.Changes)
}

func (a *Admin) checkSafety(ctx context.Context, goal Goal, changes Changes) error {
	var refusals []error
	if !goal.ForceDestroy {
		refusals = append(refusals, a.checkEmpty(ctx, changes.Delete))
	}
	if !goal.AllowExpiry {
		refusals = append(refusals, a.checkExpiry(ctx, changes.Alter))
	}
	for _, change := range changes.alterations(Alteration.moves) {
		_, err := a.planMoves(ctx, change.Topic, change.ReplicationFactor)
		refusals = append(refusals, movingReplicas.failed(change.name(), err))
	}
	return errors.Join(refusals...)
}

func (a *Admin) validate(ctx context.Context, preview *Preview) error {
	var failures []error
	note := func(attempt action, name string, err error) {
		if denied(err) {
			preview.Unchecked = attempt.failed(name, err)
		} else {
			failures = append(failures, attempt.failed(name, err))
		}
	}
	configured := preview.alterations(Alteration.configures)
	for i, reply := range a.tryCreate.do(ctx, preview.Create...) {
		spec := preview.Create[i]
		if denied(reply.err) {
			note(creating, spec.Name, reply.err)
			reply.err = a.checkListing(spec.Name)
		}
		if errors.Is(reply.err, kerr.TopicAlreadyExists) {
			// The broker looked no further, but it can try the settings on the topic that is there.
			preview.Taken = append(preview.Taken, spec.Name)
			configured = append(configured, Alteration{Topic: &Topic{Name: spec.Name}, Set: spec.Config})
		} else {
			note(creating, spec.Name, reply.err)
		}
	}
	configured = slices.DeleteFunc(configured, func(c Alteration) bool { return !c.configures() })
	for i, reply := range a.tryConfigure.do(ctx, configured...) {
		note(configuring, configured[i].name(), reply.err)
	}
	grown := preview.alterations(Alteration.grows)
	for i, reply := range a.tryGrow.do(ctx, grown...) {
		note(growing, grown[i].name(), reply.err)
	}
	return errors.Join(failures...)
}

// checkListing finds what the broker would say of a new name, for an account that may not ask it.
func (a *Admin) checkListing(name string) error {
	switch other, taken := a.snapshot.listing().byCollisionKey[CollisionKey(name)]; {
	case !taken:
		return nil
	case other == name:
		return kerr.TopicAlreadyExists
	default:
		return CollisionError(name, other)
	}
}
