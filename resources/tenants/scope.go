package tenants

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/appid"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/ibmcloud"
)

// planScope gives a tenant its scope as soon as App ID is configured.
func planScope(ctx context.Context, op *resources.Op, change resources.Change[tenant]) error {
	planned := change.Planned
	// The settings alone decide the value, so that it is the same whether or not App ID answers.
	config, err := ibmcloud.Config.Get(ctx, op.Platform)
	switch {
	case err != nil && !change.Unchanged && (change.Prior == nil || change.Prior.Scope.IsNull()):
		planned.Scope = types.StringUnknown()
		return err
	case err != nil:
		return err
	case config.AppIDURL == "":
		planned.Scope = types.StringNull()
		if change.Prior != nil {
			planned.Scope = change.Prior.Scope
		}
		return nil
	}
	scope, err := appid.TenantScope(planned.Name.ValueString())
	if err != nil {
		return problem.Under("name", err)
	}
	planned.Scope = types.StringValue(scope)
	return onScope(ctx, op, planned, func(catalog *appid.Catalog, _ context.Context, scope string) error {
		// The clients give the warning: Terraform drops those of a replacement's second plan.
		if replaced := change.Prior == nil && op.InState(planned.Name.ValueString()); replaced {
			catalog.PlanReplacement(scope)
		}
		return problem.Under("name", catalog.PlanTenant(scope))
	})
}

// readScope reports whether the scope or its role exists.
func readScope(ctx context.Context, op *resources.Op, state *tenant, importing bool) (bool, error) {
	if importing {
		catalog, err := ibmcloud.AppID.Get(ctx, op.Platform)
		if err != nil || catalog == nil {
			return false, err
		}
		// A name that can have no scope is refused by the plan that follows.
		if scope, _ := appid.TenantScope(state.ID.ValueString()); scope != "" && catalog.Presence(scope) != appid.Absent {
			state.Scope = types.StringValue(scope)
		}
	}
	presence := appid.Absent
	err := onScope(ctx, op, state, func(catalog *appid.Catalog, _ context.Context, scope string) error {
		if presence = catalog.Presence(scope); presence != appid.Whole && state.Status.ValueString() == statusActive {
			state.Status = types.StringValue(statusNoScope)
		}
		return nil
	})
	return presence != appid.Absent, err
}

// checkScopeIsFree returns taken for a scope or role that exists, since its holders would gain the new tenant's data.
func checkScopeIsFree(ctx context.Context, op *resources.Op, planned *tenant, taken error) error {
	return onScope(ctx, op, planned, func(catalog *appid.Catalog, ctx context.Context, scope string) error {
		if exists, err := catalog.HasTenant(ctx, scope); !exists {
			return err
		}
		return taken
	})
}

// updateWithScope makes the scope last, as createWithScope does.
func updateWithScope(ctx context.Context, op *resources.Op, prior, planned *tenant) error {
	if prior.Scope.IsNull() {
		taken := op.ImportAgain(fmt.Errorf("the App ID scope %s already exists", planned.Scope), planned.ID.ValueString())
		if err := checkScopeIsFree(ctx, op, planned, taken); err != nil {
			return err
		}
	}
	if err := update(ctx, op, prior, planned); err != nil {
		return err
	}
	return ensureScope(ctx, op, planned)
}

// createWithScope makes the scope last, so that no client can reach a tenant that is not whole.
func createWithScope(ctx context.Context, op *resources.Op, planned *tenant) error {
	if err := checkScopeIsFree(ctx, op, planned, op.AlreadyExists("the App ID scope "+planned.Scope.ValueString(), planned.ID.ValueString())); err != nil {
		return err
	}
	if err := create(ctx, op, planned); err != nil {
		return err
	}
	return ensureScope(ctx, op, planned)
}

// ensureScope keeps the state even if it fails, so that the next apply knows a half-made scope as its own.
func ensureScope(ctx context.Context, op *resources.Op, planned *tenant) error {
	op.KeepState()
	return onScope(ctx, op, planned, (*appid.Catalog).EnsureTenant)
}

func onScope(ctx context.Context, op *resources.Op, t *tenant, step func(*appid.Catalog, context.Context, string) error) error {
	if t.Scope.IsNull() {
		return nil
	}
	catalog, err := ibmcloud.RequireAppID(ctx, op)
	if err != nil {
		return err
	}
	return step(catalog, ctx, t.Scope.ValueString())
}
