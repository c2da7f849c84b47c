package tenants

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/elastic"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/entry"
)

func plan(ctx context.Context, op *resources.Op, change resources.Change[tenant]) error {
	prior, planned := change.Prior, change.Planned
	// A rename is planned again, as a creation.
	if planned == nil || planned.Name.IsUnknown() || prior != nil && !prior.Name.Equal(planned.Name) {
		return nil
	}
	var configured tenant
	if err := resources.Failure(change.Config.Get(ctx, &configured)); err != nil {
		return err
	}
	planned.ID, planned.Status = planned.Name, types.StringValue(statusActive)
	name, err := planned.checkedName()
	if err != nil {
		return err
	}

	scopeErr := planScope(ctx, op, change)
	return errors.Join(scopeErr, planIndexAndEntry(ctx, op, change, name, configured))
}

func planIndexAndEntry(ctx context.Context, op *resources.Op, change resources.Change[tenant], name elastic.Name, configured tenant) error {
	prior, planned := change.Prior, change.Planned
	c, searchErr := search.Get(ctx, op.Platform)
	switch {
	case prior != nil && prior.hasIndex() && prior.Status.ValueString() != statusNoIndex:
		planned.Shards, planned.Replicas = orElse(configured.Shards, prior.Shards), orElse(configured.Replicas, prior.Replicas)
		if !planned.Shards.IsUnknown() && !planned.Shards.Equal(prior.Shards) {
			return problem.At("shards", "the index %s has %s, and that is fixed when an index is created. Set shards = %[2]s or leave it out. "+
				"To start again with an empty index, destroy the tenant before you change shards", name.Index(), prior.Shards)
		}
	case searchErr != nil && change.Unchanged:
		return searchErr
	case searchErr == nil && c == nil && (prior == nil || !prior.hasIndex()):
		planned.Index, planned.IndexUUID = types.StringNull(), types.StringNull()
		planned.Shards, planned.Replicas = configured.Shards, configured.Replicas
	default:
		planned.Index, planned.IndexUUID = types.StringValue(name.Index()), types.StringUnknown()
		planned.Shards, planned.Replicas = orElse(configured.Shards, types.Int64Unknown()), orElse(configured.Replicas, types.Int64Unknown())
		// A failed connection leaves no doubt that there is to be an index.
		if _, err := searchClient.Get(ctx, op.Platform); err != nil {
			planned.Index = types.StringUnknown()
		}
	}
	if change.Unchanged {
		return searchErr
	}

	session, err := entry.Bundle.Get(ctx, op.Platform)
	if err == nil {
		err = session.Draft(op, name.Tenant(), bundle.Tenant{})
	}
	return errors.Join(searchErr, err)
}

func orElse(configured, otherwise types.Int64) types.Int64 {
	if configured.IsNull() {
		return otherwise
	}
	return configured
}
