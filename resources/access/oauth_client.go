package access

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/appid"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/ibmcloud"
)

var oauthClient = resources.Resource[clientModel]{
	Name: "oauth_client",
	Schema: schema.Schema{
		MarkdownDescription: "An IBM App ID application for a data integrator or consumer. Every change is made in place, so its client id stays. A role that is added by hand is drift.",
		Attributes: map[string]schema.Attribute{
			"id":   resources.Stable("The client id, and the import id."),
			"name": schema.StringAttribute{Required: true, Description: "The application's name, of up to 50 bytes."},
			"role": schema.StringAttribute{Required: true, Description: "`data_integrator` or `data_consumer`."},
			"tenants": schema.SetAttribute{
				Required: true, ElementType: types.StringType, Description: "Names of the `sluice_tenant`s that it serves.",
				Validators: []validator.Set{setvalidator.SizeAtLeast(1)},
			},
			"client_id":     resources.Stable("The client id, which is the `sub` of its tokens."),
			"client_secret": resources.Secret("The client secret."),
			"token_url":     resources.Stable("Where the client gets its tokens."),
			"audience":      resources.Stable("The `audience` to ask for: the base application's client id."),
			"scopes":        schema.SetAttribute{Computed: true, ElementType: types.StringType, Description: "All scopes that its roles give."},
		},
	},
	Plan:   planClient,
	Create: createClient,
	Read:   readClient,
	Update: updateClient,
	Delete: deleteClient,
}

type clientModel struct {
	ID           types.String `tfsdk:"id"`
	Name         types.String `tfsdk:"name"`
	Role         types.String `tfsdk:"role"`
	Tenants      types.Set    `tfsdk:"tenants"`
	ClientID     types.String `tfsdk:"client_id"`
	ClientSecret types.String `tfsdk:"client_secret"`
	TokenURL     types.String `tfsdk:"token_url"`
	Audience     types.String `tfsdk:"audience"`
	Scopes       types.Set    `tfsdk:"scopes"`
}

func (m *clientModel) client() appid.Client {
	return appid.Client{ID: m.ID.ValueString(), Name: m.Name.ValueString()}
}

func (m *clientModel) set(catalog *appid.Catalog, client appid.Client) {
	m.ID, m.ClientID, m.Name = types.StringValue(client.ID), types.StringValue(client.ID), types.StringValue(client.Name)
	m.TokenURL, m.Audience = types.StringValue(client.TokenURL()), types.StringValue(catalog.Application)
	if client.Secret != "" || m.ClientSecret.IsUnknown() {
		m.ClientSecret = optionalString(client.Secret)
	}
}

func planClient(ctx context.Context, op *resources.Op, change resources.Change[clientModel]) error {
	m := change.Planned
	if m == nil {
		return nil
	}
	if resources.Known(ctx, m.Role, m.Tenants) {
		scopes, err := appid.Scopes(m.Role.ValueString(), stringsOf(m.Tenants))
		if err != nil {
			return err
		}
		m.Scopes = setOf(scopes)
	}
	if m.Name.IsUnknown() {
		return nil
	}
	if err := appid.CheckClientName(m.Name.ValueString()); err != nil {
		return problem.Under("name", err)
	}
	catalog, err := ibmcloud.RequireAppID(ctx, op)
	if err != nil {
		return err
	}
	if change.Prior == nil {
		return catalog.PlanClient(m.Name.ValueString())
	}
	for _, scope := range stringsOf(m.Scopes) {
		if catalog.IsReplaced(scope) {
			op.Warn("An OAuth client loses a tenant", fmt.Errorf("replacing the tenant deletes the role %s, which App ID takes from %s. Apply again afterwards to give it the new one", scope, m.Name))
		}
	}
	return nil
}

func createClient(ctx context.Context, op *resources.Op, m *clientModel) error {
	catalog, err := ibmcloud.RequireAppID(ctx, op)
	if err != nil {
		return err
	}
	err = catalog.CreateClient(ctx, m.Name.ValueString(), stringsOf(m.Scopes), func(client appid.Client) {
		m.set(catalog, client)
		op.KeepState()
	})
	if exists, ok := errors.AsType[*appid.ExistsError](err); ok {
		return op.AlreadyExists("The application "+m.Name.String(), exists.ClientID)
	}
	return err
}

func readClient(ctx context.Context, op *resources.Op, m *clientModel) (bool, error) {
	catalog, err := ibmcloud.RequireAppID(ctx, op)
	if err != nil {
		return false, err
	}
	client, scopes, err := catalog.Client(ctx, m.ID.ValueString())
	if errors.Is(err, appid.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if importing := m.Role.IsNull(); importing {
		role, tenants, err := appid.Infer(scopes)
		if err != nil {
			return false, err
		}
		m.Role, m.Tenants = types.StringValue(role), setOf(tenants)
	}
	m.set(catalog, client)
	m.Scopes = setOf(scopes)
	return true, nil
}

func updateClient(ctx context.Context, op *resources.Op, _, m *clientModel) error {
	catalog, err := ibmcloud.RequireAppID(ctx, op)
	if err != nil {
		return err
	}
	return catalog.UpdateClient(ctx, m.client(), stringsOf(m.Scopes))
}

func deleteClient(ctx context.Context, op *resources.Op, m *clientModel) error {
	catalog, err := ibmcloud.RequireAppID(ctx, op)
	if err != nil {
		return err
	}
	return catalog.DeleteClient(ctx, m.client())
}
