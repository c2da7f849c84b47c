//go:build acceptance

package acctest_test

import (
	"context"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	plugintest "github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func TestMain(m *testing.M) { acctest.Main(m) }

type emptyProvider struct{}

func (emptyProvider) Metadata(context.Context, provider.MetadataRequest, *provider.MetadataResponse) {
}
func (emptyProvider) Schema(context.Context, provider.SchemaRequest, *provider.SchemaResponse) {}
func (emptyProvider) Configure(context.Context, provider.ConfigureRequest, *provider.ConfigureResponse) {
}
func (emptyProvider) DataSources(context.Context) []func() datasource.DataSource { return nil }
func (emptyProvider) Resources(context.Context) []func() resource.Resource       { return nil }

func TestPluginTestingAttachesAProviderToBothCLIs(t *testing.T) {
	for name, cli := range map[string]string{"terraform": acctest.Terraform(t), "tofu": acctest.OpenTofu(t)} {
		t.Run(name, func(t *testing.T) {
			acctest.PluginTesting(t, cli)
			plugintest.Test(t, plugintest.TestCase{
				ProtoV6ProviderFactories: map[string]func() (tfprotov6.ProviderServer, error){
					"sluice": providerserver.NewProtocol6WithError(emptyProvider{}),
				},
				Steps: []plugintest.TestStep{{
					Config: `
						provider "sluice" {}
						output "word" { value = "applied" }`,
					Check: plugintest.TestCheckOutput("word", "applied"),
				}},
			})
		})
	}
}
