// Package provider is the Terraform provider: its settings, and the list of what it serves.
package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"sluice.local/terraform-provider-sluice/resources/access"
	"sluice.local/terraform-provider-sluice/resources/catalog"
	"sluice.local/terraform-provider-sluice/resources/guardrails"
	"sluice.local/terraform-provider-sluice/resources/tenants"
	"sluice.local/terraform-provider-sluice/resources/topics"
)

// Address is the provider's source.
const Address = "sluice.local/sluice/sluice"

type sluice struct{ version string }

var _ provider.ProviderWithFunctions = (*sluice)(nil)

// New returns the provider's constructor.
func New(version string) func() provider.Provider {
	return func() provider.Provider { return &sluice{version} }
}

func (s *sluice) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "sluice", s.version
}

func (*sluice) Resources(context.Context) []func() resource.Resource {
	return slices.Concat(tenants.Resources, topics.Resources, access.Resources, catalog.Resources, guardrails.Resources)
}

func (*sluice) DataSources(context.Context) []func() datasource.DataSource {
	return slices.Concat(tenants.DataSources, topics.DataSources)
}

func (*sluice) Functions(context.Context) []func() function.Function { return topics.Functions }
