package tenants

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/elastic"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/entry"
)

// read keeps a tenant while any of its parts exists. It also keeps a missing
// index's uuid, so that a refresh against the wrong cluster forgets nothing.
func read(ctx context.Context, op *resources.Op, state *tenant) (bool, error) {
	name, err := state.checkedName()
	if err != nil {
		return false, err
	}
	importing := state.Name.IsNull()
	if importing {
		state.Name, state.ForceDestroy = state.ID, types.BoolValue(false)
	}
	state.Status = types.StringValue(statusActive)

	var entryFound, indexFound bool
	var entryErr, indexErr error
	if importing || state.hasEntry() {
		entryFound, entryErr = readEntry(ctx, op, state)
	}
	if importing || state.hasIndex() {
		indexFound, indexErr = readIndex(ctx, op, name, state)
	}
	scopeFound, scopeErr := readScope(ctx, op, state, importing)
	return entryFound || indexFound || scopeFound, errors.Join(entryErr, indexErr, scopeErr)
}

func readEntry(ctx context.Context, op *resources.Op, state *tenant) (bool, error) {
	session, err := entry.Bundle.Get(ctx, op.Platform)
	if err != nil {
		return false, err
	}
	stored, err := session.Find(state.BundleID.ValueString(), state.key())
	if stored != nil {
		state.BundleID = types.StringValue(session.Stored().ID)
	}
	if state.hasEntry() && (stored == nil || stored.Unreadable != nil) {
		state.Status = types.StringValue(statusNoEntry)
	}
	return stored != nil, err
}

func readIndex(ctx context.Context, op *resources.Op, name elastic.Name, state *tenant) (bool, error) {
	c, err := searchFor(ctx, op, state)
	if err != nil || c == nil {
		return false, err
	}
	index, listed := c.listed[name]
	switch {
	case !state.hasIndex():
		index, err = c.Get(ctx, name)
	case !listed || index.UUID != state.IndexUUID.ValueString():
		index, err = c.GetOwn(ctx, name, state.IndexUUID.ValueString())
	}
	switch {
	case errors.Is(err, elastic.ErrNotFound):
		state.Status = types.StringValue(statusNoIndex)
		return false, nil
	case err != nil:
		return false, advise(op, err)
	}
	state.setIndex(name, index)
	return true, nil
}

// searchFor returns the cluster, which is nil only for a tenant that has no index.
func searchFor(ctx context.Context, op *resources.Op, state *tenant) (*cluster, error) {
	c, err := search.Get(ctx, op.Platform)
	if err == nil && c == nil && !state.Index.IsNull() {
		return nil, fmt.Errorf("the tenant %s has the index %s, but %w", state.ID, state.Index.ValueString(), elastic.ErrNotConfigured)
	}
	return c, err
}
