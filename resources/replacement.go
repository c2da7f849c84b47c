package resources

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// Terraform never tells a provider that a plan replaces an object; it only
// plans a creation. Two things give the replacement away:
//
//   - after a rename or -replace, Terraform has just planned the same resource
//     with its prior state, and passes on that plan's private data;
//   - after a taint, it has refreshed an object with the id that is now planned.

const replacesKey = "replaces"

type heldKey struct{ resource, id string }

func (a *adapter[M]) remember(id string, state *M) {
	if a.declared.CheckDelete != nil {
		a.platform.held.Store(heldKey{a.typeName(), id}, state)
	}
}

// InState reports whether this run has met a resource of this type and id in the
// state. It knows only of resources that have a CheckDelete.
func (op *Op) InState(id string) bool {
	_, held := op.held.Load(heldKey{op.typeName, id})
	return held
}

// doomed returns the state of the object that a plan would delete, or nil.
func (a *adapter[M]) doomed(ctx context.Context, change Change[M], req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) *M {
	switch {
	case change.Planned == nil:
		return change.Prior
	case change.Prior != nil:
		id := idOf(ctx, req.State, &resp.Diagnostics)
		a.remember(id, change.Prior)
		encoded, _ := json.Marshal(id) // a string always encodes
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, replacesKey, encoded)...)
		return nil
	}

	encoded, diagnostics := req.Private.GetKey(ctx, replacesKey)
	resp.Diagnostics.Append(diagnostics...)
	var replaced string
	_ = json.Unmarshal(encoded, &replaced) // empty for a plain creation
	held, _ := a.platform.held.Load(heldKey{a.typeName(), cmp.Or(replaced, idOf(ctx, resp.Plan, &resp.Diagnostics))})
	state, _ := held.(*M)
	return state
}
