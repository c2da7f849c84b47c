package topics

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/topic"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/guardrails"
)

var admins = resources.NewService(func(ctx context.Context, p *resources.Platform) (*topic.Admin, error) {
	cluster, err := resources.Kafka.Get(ctx, p)
	if err != nil {
		return nil, err
	}
	return topic.NewAdmin(cluster.Client), nil
})

// plannedSoFar is what one run's streams and topics must know of each other.
type plannedSoFar struct {
	names           sync.Map // by topic.CollisionKey
	warnedUnchecked atomic.Bool
}

var plans = resources.NewService(func(context.Context, *resources.Platform) (*plannedSoFar, error) {
	return new(plannedSoFar), nil
})

// claim refuses names that collide within the configuration, which no broker can see yet.
func claim(ctx context.Context, op *resources.Op, names ...string) error {
	run, err := plans.Get(ctx, op.Platform)
	if err != nil {
		return err
	}
	for _, name := range names {
		stored, _ := run.names.LoadOrStore(topic.CollisionKey(name), name)
		if other, _ := stored.(string); other != name {
			return topic.CollisionError(name, other)
		}
	}
	return nil
}

// reconciler does the work of the stream or topic with that id, and words its errors for Terraform.
type reconciler struct {
	op *resources.Op
	id string
}

func (r reconciler) with(ctx context.Context, work func(*topic.Admin) error) error {
	admin, err := admins.Get(ctx, r.op.Platform)
	if err != nil {
		return err
	}
	return work(admin)
}

func (r reconciler) plan(ctx context.Context, goal topic.Goal) error {
	return r.with(ctx, func(admin *topic.Admin) error {
		preview, planErr := admin.Plan(ctx, goal)
		run, err := plans.Get(ctx, r.op.Platform)
		if err != nil {
			return err
		}
		if preview.Unchecked != nil && !run.warnedUnchecked.Swap(true) {
			r.op.Warn("The broker has not checked this plan", fmt.Errorf("%w. That is expected of a read-only account; a mistyped setting would fail only at apply", preview.Unchecked))
		}
		// A replacement finds its own topics.
		if len(preview.Taken) > 0 && (len(goal.Owned) > 0 || !r.op.InState(r.id)) {
			r.op.Warn("The apply will fail", r.explain(&topic.ExistsError{Name: preview.Taken[0]}, goal.Owned))
		}
		return errors.Join(guardrails.Check(ctx, r.op, preview.Requests()...), r.explain(planErr, goal.Owned))
	})
}

func (r reconciler) apply(ctx context.Context, goal topic.Goal) (created map[string]topic.Created, err error) {
	err = r.with(ctx, func(admin *topic.Admin) error {
		outcome, err := admin.Apply(ctx, goal)
		r.op.Warn("Kafka has not finished", outcome.Pending)
		created = outcome.Created
		return r.explain(err, goal.Owned)
	})
	return created, err
}

func (r reconciler) refresh(ctx context.Context, owned topic.Owned) (found map[string]*topic.Topic, err error) {
	err = r.with(ctx, func(admin *topic.Admin) error {
		found, err = admin.Refresh(ctx, owned)
		return r.explain(err, owned)
	})
	return found, err
}

// lookup finds topics for an import.
func (r reconciler) lookup(ctx context.Context, names ...string) (found map[string]*topic.Topic, err error) {
	err = r.with(ctx, func(admin *topic.Admin) error {
		found, err = admin.Lookup(ctx, names...)
		return err
	})
	return found, err
}

const (
	waysOutOfDeletion = `Sluice deletes no topic that may hold records, and so destroys, renames and replaces none. Either:

  - to delete the records: undo this change, apply force_destroy = true by itself, then make the change again;
  - to keep them: let go of the resource with a removed block that has lifecycle { destroy = false }.

If the resource is tainted, first run "terraform untaint" on it.`

	waysOutOfExpiry = `To keep the records, configure the settings that the topic has now. To let them go, set allow_data_expiry = true.`
)

// explain adds the way out to each error that has one.
func (r reconciler) explain(err error, owned topic.Owned) error {
	var explained []error
	importShown := false
	for _, one := range problem.Split(err) {
		exists, taken := errors.AsType[*topic.ExistsError](one)
		needsImport := taken || is[*topic.RecreatedError](one)
		switch {
		case is[*topic.DeletionError](one):
			one = fmt.Errorf("%w.\n\n%s", one, waysOutOfDeletion)
		case is[*topic.ExpiryError](one):
			one = fmt.Errorf("%w.\n\n%s", one, waysOutOfExpiry)
		case needsImport && importShown:
			continue // one import takes all of a stream's topics
		case taken && len(owned) == 0:
			one, importShown = r.op.AlreadyExists(fmt.Sprintf("Topic %q", exists.Name), r.id), true
		case needsImport:
			one, importShown = r.op.ImportAgain(one, r.id), true
		}
		explained = append(explained, one)
	}
	return errors.Join(explained...)
}

func is[E error](err error) bool {
	_, matches := errors.AsType[E](err)
	return matches
}
