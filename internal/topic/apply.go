package topic

import (
	"context"
	"errors"
	"slices"
)

// Outcome is what Apply has done.
type Outcome struct {
	Created map[string]Created
	// Pending is what Kafka has accepted but not finished, or nil. It needs no second apply.
	Pending error
}

// run is one call of Apply.
type run struct {
	*Admin
	Outcome
}

func (r *run) notePending(err error) { r.Pending = errors.Join(r.Pending, err) }

// Apply brings the topics to the goal, from what they are now. It changes nothing
// unless every change is safe. After an error no new topic is left to record,
// and a second Apply carries on.
func (a *Admin) Apply(ctx context.Context, goal Goal) (Outcome, error) {
	a.applying.Store(true)
	r := &run{Admin: a}
	err := r.apply(ctx, goal)
	return r.Outcome, err
}

func (r *run) apply(ctx context.Context, goal Goal) error {
	read := r.descriptions
	if len(goal.Specs) == 0 {
		read = r.layouts // a deletion needs no settings
	}
	live, err := read.findOwned(ctx, goal.Owned)
	if err != nil {
		return err
	}
	changes, err := goal.changesFrom(live)
	if err != nil {
		return err
	}
	if err := errors.Join(r.checkSafety(ctx, goal, changes), r.checkAbsent(ctx, changes.Create)); err != nil {
		return err
	}
	if err := r.alterAll(ctx, changes); err != nil {
		return err
	}
	if err := r.deleteAll(ctx, changes.Delete); err != nil {
		return err
	}
	return r.createAll(ctx, changes.Create)
}

func (r *run) alterAll(ctx context.Context, changes Changes) error {
	if err := r.growAll(ctx, changes.alterations(Alteration.grows)); err != nil {
		return err
	}
	// Replicas come before the settings and go after them, so that a topic never has
	// fewer than a min.insync.replicas that changes with them.
	adds := func(c Alteration) bool { return int(c.ReplicationFactor) > len(c.Topic.Partitions[0].Replicas) }
	if err := r.moveAll(ctx, changes.alterations(adds)); err != nil {
		return err
	}
	if err := r.configureAll(ctx, changes.alterations(Alteration.configures)); err != nil {
		return err
	}
	return r.moveAll(ctx, changes.alterations(func(c Alteration) bool { return c.moves() && !adds(c) }))
}

func (r *run) growAll(ctx context.Context, changes []Alteration) error {
	return r.send(ctx, growing, r.grow, changes, r.layouts, func(c Alteration, t *Topic) bool {
		return len(t.Partitions) >= int(c.Partitions)
	})
}

func (r *run) configureAll(ctx context.Context, changes []Alteration) error {
	return r.send(ctx, configuring, r.configure, changes, r.descriptions, func(c Alteration, t *Topic) bool {
		rest, _ := alter(t, Spec{Config: c.Set, MorePartitionsAllowed: true}, c.Reset) // only fewer partitions fail
		return !rest.configures()
	})
}

// send makes one kind of alteration, and waits until the brokers show it.
func (r *run) send(ctx context.Context, attempt action, write *batcher[Alteration, struct{}], changes []Alteration, read reader, shows func(Alteration, *Topic) bool) error {
	var failures []error
	var names []string
	for i, reply := range write.do(ctx, changes...) {
		names = append(names, changes[i].name())
		failures = append(failures, attempt.failed(names[i], reply.err))
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	r.notePending(read.await(ctx, names, func(name string, t *Topic) bool {
		return t != nil && shows(changes[slices.Index(names, name)], t)
	}))
	return nil
}
