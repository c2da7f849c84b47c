package tenants

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/elastic"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/entry"
)

// create writes the entry first: if it is killed before the index, an import
// finds the entry, and the next apply adds the index.
func create(ctx context.Context, op *resources.Op, planned *tenant) error {
	name, nameErr := planned.checkedName()
	c, searchErr := searchFor(ctx, op, planned)
	session, bundleErr := entry.Bundle.Get(ctx, op.Platform)
	if err := errors.Join(nameErr, searchErr, bundleErr); err != nil {
		return err
	}
	taken := op.AlreadyExists("the index "+name.Index(), name.Tenant())
	if c != nil {
		switch _, err := c.Get(ctx, name); {
		case err == nil:
			return taken
		case !errors.Is(err, elastic.ErrNotFound):
			return err
		}
	}

	committed, err := session.Write(ctx, op, bundle.Create(session.Owner, name.Tenant(), bundle.Tenant{}))
	if err != nil {
		return err
	}
	planned.BundleID = types.StringValue(committed.ID)
	if c == nil {
		return nil
	}
	if err = createIndex(ctx, c, name, planned); errors.Is(err, elastic.ErrExists) {
		err = taken
	}
	if err != nil {
		return errors.Join(err, deleteEntry(ctx, op, planned))
	}
	return nil
}

func createIndex(ctx context.Context, c *cluster, name elastic.Name, planned *tenant) error {
	index, err := c.Create(ctx, name, elastic.Layout{Shards: ifKnown(planned.Shards), Replicas: ifKnown(planned.Replicas)})
	if err != nil {
		return err
	}
	// The plan's value stands: a template's auto_expand_replicas overrules it,
	// and that is drift for the next refresh to show, not a failed creation.
	if replicas := ifKnown(planned.Replicas); replicas != nil {
		index.Replicas = *replicas
	}
	planned.setIndex(name, index)
	return nil
}

func ifKnown(value types.Int64) *int64 {
	if value.IsUnknown() {
		return nil
	}
	return value.ValueInt64Pointer()
}

func update(ctx context.Context, op *resources.Op, prior, planned *tenant) error {
	name, nameErr := prior.checkedName()
	c, searchErr := searchFor(ctx, op, planned)
	if err := errors.Join(nameErr, searchErr); err != nil {
		return err
	}
	if err := restoreEntry(ctx, op, prior); err != nil {
		return err
	}
	switch {
	case planned.IndexUUID.IsUnknown():
		err := createIndex(ctx, c, name, planned)
		if errors.Is(err, elastic.ErrExists) {
			return op.ImportAgain(err, name.Tenant())
		}
		return err
	case prior.hasIndex() && !planned.Replicas.Equal(prior.Replicas):
		return advise(op, c.SetReplicas(ctx, name, prior.IndexUUID.ValueString(), planned.Replicas.ValueInt64()))
	}
	return nil
}

// restoreEntry writes an entry again that was removed or damaged.
func restoreEntry(ctx context.Context, op *resources.Op, state *tenant) error {
	if !state.hasEntry() {
		return nil
	}
	session, err := entry.Bundle.Get(ctx, op.Platform)
	if err != nil {
		return err
	}
	bundleID, key := state.BundleID.ValueString(), state.key()
	stored, err := session.Find(bundleID, key)
	switch {
	case err != nil:
	case stored == nil:
		_, err = session.Write(ctx, op, bundle.Create(session.Owner, key.Name, bundle.Tenant{}))
	case stored.Unreadable != nil:
		_, err = session.Write(ctx, op, bundle.Update(bundleID, session.Owner, key.Name, bundle.Tenant{}))
	}
	return err
}
