// Package entry makes a Terraform resource of a kind of bundle entry.
package entry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/resources"
)

// Kind declares the resource for the entries whose spec is S.
//
// M is a struct of the Attributes. It is decoded only when all that is
// configured is known, so it can use plain Go types.
type Kind[M any, S bundle.Spec] struct {
	Description string
	Attributes  map[string]schema.Attribute

	// NamedBy are the attributes that make up the entry's name, joined by "/".
	NamedBy []string
	// Renames is set if a new name is an update, made in one commit, and not a replacement.
	Renames bool

	// Spec returns the entry's spec. stored is the spec that it replaces, or zero.
	Spec func(model M, stored S) (S, error)
	// Model is Spec's inverse. prior is the state so far, or zero at an import.
	Model func(name string, spec S, prior M) M

	// Compute, if set, fills in the model's own computed attributes. prior is nil for
	// a creation. Secrets wait until applying, since a plan is made twice.
	Compute func(model, prior *M, applying bool)
	// Planned, if set, makes further checks on a spec that is about to change.
	Planned func(ctx context.Context, op *resources.Op, name string, spec S) error
	// Drifted, if set, finds a drift that the model's attributes cannot show.
	Drifted func(state M, stored S) bool
}

// Values of the status attribute that are not the bundle's own words.
const (
	statusActive  = "active"
	statusDrifted = "drifted: changed outside Terraform; apply repairs it"
)

// New returns the resource as the framework wants it.
func (k Kind[M, S]) New() resource.Resource {
	attributes := map[string]schema.Attribute{
		"id":        resources.Stable("The entry's name in the bundle, and its import id."),
		"bundle_id": resources.Stable("The bundle that holds the entry."),
		"status":    schema.StringAttribute{Computed: true, Description: "`active`, or why the entry is not in force."},
	}
	maps.Copy(attributes, k.Attributes)
	return resources.Resource[types.Object]{
		Name:    string(k.key("").Kind),
		Schema:  schema.Schema{MarkdownDescription: k.Description, Attributes: attributes},
		Renames: k.Renames,
		Plan:    k.plan,
		Create:  k.create,
		Read:    k.read,
		Update:  k.update,
		Delete:  k.delete,
	}.New()
}

func (Kind[M, S]) key(name string) bundle.Key {
	var spec S
	return bundle.Key{Kind: spec.Kind(), Name: name}
}

func (k Kind[M, S]) plan(ctx context.Context, op *resources.Op, change resources.Change[types.Object]) error {
	if change.Planned == nil {
		return nil
	}
	planned := k.view(change.Planned)
	if change.Unchanged {
		return k.planUnchanged(ctx, op, planned)
	}
	planned.setText(ctx, "id", planned.joined(k.NamedBy))
	name := planned.text("id")
	if !change.Config.Raw.IsFullyKnown() {
		planned.forgetSecrets(ctx)
		session, err := Bundle.Get(ctx, op.Platform)
		if err == nil {
			session.DraftUnknown(k.key(name))
		}
		return err
	}

	var stored S
	spec, err := k.specOf(ctx, op, change.Prior, change.Planned, stored, false)
	if err != nil {
		return err
	}
	if err := bundle.Validate(name, spec); err != nil {
		return err
	}
	session, err := Bundle.Get(ctx, op.Platform)
	if err != nil {
		return err
	}
	if change.Prior == nil {
		session.DraftAnew(k.key(name))
	}
	if err := session.Draft(op, name, spec); err != nil || k.Planned == nil {
		return err
	}
	return k.Planned(ctx, op, name, spec)
}

// planUnchanged plans a rewrite of an entry that is damaged. One that dangles is
// only reported: binding it anew would hand a reused name the old one's rights.
func (k Kind[M, S]) planUnchanged(ctx context.Context, op *resources.Op, planned view[M]) error {
	session, err := Bundle.Get(ctx, op.Platform)
	if err != nil {
		return err
	}
	stored, err := session.Find(planned.text("bundle_id"), k.key(planned.text("id")))
	if err != nil || stored == nil {
		return err
	}
	status := session.stored.Status(stored)
	switch {
	case stored.Unreadable != nil || planned.text("status") == statusDrifted:
		planned.setText(ctx, "status", types.StringUnknown())
	case errors.Is(status, bundle.ErrDangling):
		op.Warn("An entry grants nothing", fmt.Errorf("%s is %w. To bind it to what has that name now, apply with -replace on it", stored.Key, status))
	}
	return nil
}

func (k Kind[M, S]) create(ctx context.Context, op *resources.Op, planned *types.Object) error {
	session, err := Bundle.Get(ctx, op.Platform)
	if err != nil {
		return err
	}
	var stored S
	spec, err := k.specOf(ctx, op, nil, planned, stored, true)
	if err != nil {
		return err
	}
	name := k.view(planned).text("id")
	committed, err := session.Write(ctx, op, bundle.Create(session.Owner, name, spec))
	if err != nil {
		return err
	}
	k.view(planned).describe(ctx, committed, committed.Entry(k.key(name)))
	return nil
}

func (k Kind[M, S]) update(ctx context.Context, op *resources.Op, prior, planned *types.Object) error {
	session, err := Bundle.Get(ctx, op.Platform)
	if err != nil {
		return err
	}
	bundleID, key := k.view(prior).text("bundle_id"), k.key(k.view(prior).text("id"))
	if _, err := session.Find(bundleID, key); err != nil {
		return err
	}
	_, stored := bundle.Get[S](session.stored, key.Name)
	spec, err := k.specOf(ctx, op, prior, planned, stored, true)
	if err != nil {
		return err
	}
	name := k.view(planned).text("id")
	change := bundle.Update(bundleID, session.Owner, name, spec)
	if name != key.Name {
		change = bundle.Rename(bundleID, session.Owner, key.Name, name, spec)
	}
	committed, err := session.Write(ctx, op, change)
	if err != nil {
		return err
	}
	k.view(planned).describe(ctx, committed, committed.Entry(k.key(name)))
	return nil
}

func (k Kind[M, S]) delete(ctx context.Context, op *resources.Op, object *types.Object) error {
	session, err := Bundle.Get(ctx, op.Platform)
	if err != nil {
		return err
	}
	state := k.view(object)
	_, err = session.Write(ctx, op, bundle.Delete(state.text("bundle_id"), session.Owner, k.key(state.text("id"))))
	return err
}

func (k Kind[M, S]) read(ctx context.Context, op *resources.Op, object *types.Object) (bool, error) {
	session, err := Bundle.Get(ctx, op.Platform)
	if err != nil {
		return false, err
	}
	state := k.view(object)
	importing := state.text("bundle_id") == ""
	stored, err := session.Find(state.text("bundle_id"), k.key(state.text("id")))
	if err != nil || stored == nil {
		return false, err
	}
	state.describe(ctx, session.stored, stored)

	spec, readable := stored.Spec.(S)
	var prior M
	switch {
	case !readable && importing:
		return false, fmt.Errorf("%s is unreadable: %w", stored.Key, stored.Unreadable)
	case !readable:
		return true, nil
	case importing:
		return true, state.setModel(ctx, k.Model(stored.Name, spec, prior))
	}

	if prior, err = state.model(ctx); err != nil {
		return false, err
	}
	if k.Drifted != nil && k.Drifted(prior, spec) {
		state.setText(ctx, "status", types.StringValue(statusDrifted))
	}
	// The state keeps its own spelling, such as false for null, while it means what is stored.
	declared, err := k.Spec(prior, spec)
	if current := k.Model(stored.Name, spec, prior); err != nil || !reflect.DeepEqual(current, k.Model(stored.Name, declared, prior)) {
		return true, state.setModel(ctx, current)
	}
	return true, nil
}

// specOf computes what it can of a planned object, and returns its spec.
func (k Kind[M, S]) specOf(ctx context.Context, op *resources.Op, priorObject, planned *types.Object, stored S, applying bool) (S, error) {
	model, err := k.view(planned).configuredModel(ctx, op)
	var prior *M
	if err == nil && priorObject != nil && k.Compute != nil {
		prior = new(M)
		*prior, err = k.view(priorObject).model(ctx)
	}
	if err == nil && k.Compute != nil {
		k.Compute(&model, prior, applying)
		err = k.view(planned).setModel(ctx, model)
	}
	if err != nil {
		return stored, err
	}
	return k.Spec(model, stored)
}
