package tenants

import (
	"context"
	"errors"
	"fmt"

	"sluice.local/terraform-provider-sluice/internal/appid"
	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/elastic"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/entry"
)

func checkDelete(ctx context.Context, op *resources.Op, state *tenant) error {
	if err := checkEntryIsOurs(ctx, op, state); err != nil {
		return err
	}
	return onIndex(ctx, op, state, (*elastic.Client).CheckDelete)
}

// destroy removes the entry last, so that a tenant whose index refuses stays whole.
func destroy(ctx context.Context, op *resources.Op, state *tenant) error {
	// First, since a client that keeps its scope would create the index again.
	if err := onScope(ctx, op, state, (*appid.Catalog).RemoveTenant); err != nil {
		return err
	}
	if err := onIndex(ctx, op, state, (*elastic.Client).Delete); err != nil {
		return err
	}
	return deleteEntry(ctx, op, state)
}

// checkEntryIsOurs keeps the index of a tenant whose entry could not be removed
// after it: another owner's, or one in another bundle.
func checkEntryIsOurs(ctx context.Context, op *resources.Op, state *tenant) error {
	session, err := entry.Bundle.Get(ctx, op.Platform)
	if err != nil {
		return err
	}
	stored, err := session.Find(state.BundleID.ValueString(), state.key())
	if err != nil || stored == nil {
		return err
	}
	return bundle.Delete(session.Stored().ID, session.Owner, state.key()).Apply(session.Stored().Clone())
}

func onIndex(ctx context.Context, op *resources.Op, state *tenant, step func(*elastic.Client, context.Context, elastic.Deletion) error) error {
	if !state.hasIndex() {
		return nil
	}
	name, nameErr := state.checkedName()
	c, searchErr := requireSearch(ctx, op)
	if err := errors.Join(nameErr, searchErr); err != nil {
		return err
	}
	return advise(op, step(c.Client, ctx, elastic.Deletion{Name: name, UUID: state.IndexUUID.ValueString(), Force: state.ForceDestroy.ValueBool()}))
}

func deleteEntry(ctx context.Context, op *resources.Op, state *tenant) error {
	if !state.hasEntry() {
		return nil
	}
	session, err := entry.Bundle.Get(ctx, op.Platform)
	if err == nil {
		_, err = session.Write(ctx, op, bundle.Delete(state.BundleID.ValueString(), session.Owner, state.key()))
	}
	return err
}

// advise adds the way out to an index's refusal.
func advise(op *resources.Op, err error) error {
	if replaced, ok := errors.AsType[*elastic.ReplacedError](err); ok {
		return op.ImportAgain(err, replaced.Name.Tenant())
	}
	if inUse, ok := errors.AsType[*elastic.InUseError](err); ok {
		return fmt.Errorf(`%w. This change would delete it, so it is refused.

To keep the tenant, undo the change; if it is tainted, run terraform untaint on it.
To keep the index and stop managing it, use a removed block with destroy = false, or terraform state rm.
To delete the documents, first apply force_destroy = true alone, with name = %q and after any untaint; then make this change`, err, inUse.Name.Tenant())
	}
	return err
}
