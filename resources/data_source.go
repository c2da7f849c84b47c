package resources

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
)

// DataSource declares data "sluice_<Name>". Read gets the configuration in M, and fills in the rest.
type DataSource[M any] struct {
	Name   string
	Schema schema.Schema
	Read   func(ctx context.Context, op *Op, model *M) error
}

// New returns the data source as the framework wants it.
func (d DataSource[M]) New() datasource.DataSource { return &dataAdapter[M]{declared: d} }

type dataAdapter[M any] struct {
	declared DataSource[M]
	platform *Platform
}

var _ datasource.DataSourceWithConfigure = (*dataAdapter[struct{}])(nil)

func (a *dataAdapter[M]) typeName() string { return "sluice_" + a.declared.Name }

func (a *dataAdapter[M]) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = a.typeName()
}

func (a *dataAdapter[M]) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = a.declared.Schema
}

func (a *dataAdapter[M]) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	a.platform, _ = req.ProviderData.(*Platform) // nil while Terraform only validates
}

func (a *dataAdapter[M]) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	model := new(M)
	resp.Diagnostics.Append(req.Config.Get(ctx, model)...)
	op := &Op{Platform: a.platform, typeName: a.typeName(), diagnostics: &resp.Diagnostics}
	op.run(ctx, querying, func(ctx context.Context, op *Op) error {
		err := a.declared.Read(ctx, op, model)
		if err == nil {
			resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
		}
		return err
	})
}
