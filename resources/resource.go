// Package resources is the Terraform plumbing that every resource shares. A
// resource, in one of the packages below, is a schema, a model and a few typed
// functions; this package decodes, reports errors and saves state.
package resources

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"sluice.local/terraform-provider-sluice/resources/strict"
)

// Resource declares sluice_<Name>, whose state decodes into M. Its schema has a
// string attribute id, which is also its import id and its identity.
//
// The functions change the model in place. A problem.Field among their errors
// is shown at its attribute.
type Resource[M any] struct {
	Name   string
	Schema schema.Schema
	// Renames is set if an update can change the id.
	Renames bool

	// Plan fills in what can be computed, then checks the change. It runs for
	// every plan, also one without changes, and again just before the apply.
	Plan   func(ctx context.Context, op *Op, change Change[M]) error
	Create func(ctx context.Context, op *Op, planned *M) error
	// Read reports found = false only if the server has said so. After an
	// import, only the id is set.
	Read   func(ctx context.Context, op *Op, state *M) (found bool, err error)
	Update func(ctx context.Context, op *Op, prior, planned *M) error
	Delete func(ctx context.Context, op *Op, state *M) error

	// CheckDelete, if set, can refuse to let an object go. It runs at the plan of
	// a destruction or of any kind of replacement, and again before Delete.
	CheckDelete func(ctx context.Context, op *Op, state *M) error
}

// Change is what Terraform proposes. Prior is nil for a creation, and Planned for
// a destruction. A replacement is planned twice: with its prior state, then without.
type Change[M any] struct {
	Prior, Planned *M
	// Unchanged is true if the configuration agrees with the refreshed state.
	Unchanged bool
	// Config alone has the write-only values, and tells a computed unknown from a configured one.
	Config tfsdk.Config
}

// New returns the resource as the framework wants it.
func (r Resource[M]) New() resource.Resource {
	return &adapter[M]{declared: r, schema: strict.New(r.Schema)}
}

type adapter[M any] struct {
	declared Resource[M]
	schema   strict.Schema
	platform *Platform
}

var _ interface {
	resource.ResourceWithConfigure
	resource.ResourceWithIdentity
	resource.ResourceWithImportState
	resource.ResourceWithModifyPlan
} = (*adapter[struct{}])(nil)

var idPath = path.Root("id")

func (a *adapter[M]) typeName() string { return "sluice_" + a.declared.Name }

func (a *adapter[M]) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName, resp.ResourceBehavior.MutableIdentity = a.typeName(), a.declared.Renames
}

func (a *adapter[M]) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = a.schema.Offered
}

func (a *adapter[M]) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{
		"id": identityschema.StringAttribute{RequiredForImport: true, Description: "The resource's id."},
	}
}

func (a *adapter[M]) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	a.platform, _ = req.ProviderData.(*Platform) // nil while Terraform only validates
}

func (a *adapter[M]) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if a.platform.unknown {
		resp.Diagnostics.AddError("Cannot import "+a.typeName(), ErrUnknownSettings.Error())
		return
	}
	resource.ImportStatePassthroughWithIdentity(ctx, idPath, idPath, req, resp)
}

func (a *adapter[M]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	change := Change[M]{Config: req.Config, Unchanged: req.Plan.Raw.Equal(req.State.Raw)}
	if !req.State.Raw.IsNull() {
		change.Prior = a.decode(ctx, req.State.Raw, &resp.Diagnostics)
	}
	if !req.Plan.Raw.IsNull() {
		change.Planned = a.decode(ctx, req.Plan.Raw, &resp.Diagnostics)
	}
	a.run(ctx, planning, &resp.Diagnostics, func(ctx context.Context, op *Op) error {
		op.config = &req.Config
		return a.declared.Plan(ctx, op, change)
	})
	if change.Planned != nil && !resp.Diagnostics.HasError() {
		resp.Plan.Raw = a.encode(ctx, change.Planned, req.Plan.Raw, &resp.Diagnostics)
	}
	if a.declared.CheckDelete != nil {
		a.run(ctx, planning, &resp.Diagnostics, func(ctx context.Context, op *Op) error {
			if doomed := a.doomed(ctx, change, req, resp); doomed != nil {
				return a.declared.CheckDelete(ctx, op, doomed)
			}
			return nil
		})
	}
}

func (a *adapter[M]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	planned := a.decode(ctx, req.Plan.Raw, &resp.Diagnostics)
	a.run(ctx, creating, &resp.Diagnostics, func(ctx context.Context, op *Op) error {
		op.config = &req.Config
		err := a.declared.Create(ctx, op, planned)
		if err == nil || op.keepState {
			resp.State.Raw = a.encode(ctx, planned, req.Plan.Raw, &resp.Diagnostics)
			identify(ctx, resp.State, resp.Identity, &resp.Diagnostics)
		}
		return err
	})
}

func (a *adapter[M]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	identify(ctx, req.State, resp.Identity, &resp.Diagnostics)
	state := a.decode(ctx, req.State.Raw, &resp.Diagnostics)
	a.run(ctx, reading, &resp.Diagnostics, func(ctx context.Context, op *Op) error {
		found, err := a.declared.Read(ctx, op, state)
		switch {
		case err == nil && found:
			resp.State.Raw = a.encode(ctx, state, req.State.Raw, &resp.Diagnostics)
			a.remember(idOf(ctx, resp.State, &resp.Diagnostics), state)
		case err == nil:
			resp.State.RemoveResource(ctx)
		}
		return err
	})
}

func (a *adapter[M]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	// Only a plan needs this, and Terraform rewrites its whole state after every resource.
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, replacesKey, nil)...)
	prior, planned := a.decode(ctx, req.State.Raw, &resp.Diagnostics), a.decode(ctx, req.Plan.Raw, &resp.Diagnostics)
	a.run(ctx, updating, &resp.Diagnostics, func(ctx context.Context, op *Op) error {
		op.config = &req.Config
		err := a.declared.Update(ctx, op, prior, planned)
		if err == nil || op.keepState {
			resp.State.Raw = a.encode(ctx, planned, req.Plan.Raw, &resp.Diagnostics)
		}
		return err
	})
	identify(ctx, resp.State, resp.Identity, &resp.Diagnostics)
}

func (a *adapter[M]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := a.decode(ctx, req.State.Raw, &resp.Diagnostics)
	a.run(ctx, deleting, &resp.Diagnostics, func(ctx context.Context, op *Op) error {
		if a.declared.CheckDelete != nil {
			if err := a.declared.CheckDelete(ctx, op, state); err != nil {
				return err
			}
		}
		return a.declared.Delete(ctx, op, state)
	})
}

func (a *adapter[M]) run(ctx context.Context, step step, diagnostics *diag.Diagnostics, call func(context.Context, *Op) error) {
	op := &Op{Platform: a.platform, typeName: a.typeName(), diagnostics: diagnostics}
	op.run(ctx, step, call)
}

func (a *adapter[M]) decode(ctx context.Context, sent tftypes.Value, diagnostics *diag.Diagnostics) *M {
	model := new(M)
	a.run(ctx, decoding, diagnostics, func(ctx context.Context, _ *Op) error {
		raw, err := a.schema.ToDeclared(ctx, sent)
		if err == nil {
			diagnostics.Append(tfsdk.State{Schema: a.schema.Declared, Raw: raw}.Get(ctx, model)...)
		}
		return err
	})
	return model
}

// encode is the inverse of decode, for a model that was decoded from sent.
func (a *adapter[M]) encode(ctx context.Context, model *M, sent tftypes.Value, diagnostics *diag.Diagnostics) tftypes.Value {
	encoded := tfsdk.State{Schema: a.schema.Declared}
	problems := encoded.Set(ctx, model)
	if diagnostics.Append(problems...); problems.HasError() {
		return sent
	}
	return a.schema.ToOffered(ctx, encoded.Raw, sent)
}

// planOrState is what both can do.
type planOrState interface {
	GetAttribute(ctx context.Context, path path.Path, target any) diag.Diagnostics
}

func idOf(ctx context.Context, from planOrState, diagnostics *diag.Diagnostics) string {
	var id types.String
	diagnostics.Append(from.GetAttribute(ctx, idPath, &id)...)
	return id.ValueString()
}

func identify(ctx context.Context, state tfsdk.State, identity *tfsdk.ResourceIdentity, diagnostics *diag.Diagnostics) {
	diagnostics.Append(identity.SetAttribute(ctx, idPath, idOf(ctx, state, diagnostics))...)
}
