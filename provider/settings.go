package provider

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/elastic"
	"sluice.local/terraform-provider-sluice/internal/ibm"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/setting"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/strict"
)

var groups = []setting.Group{kafka.Settings, elastic.Settings, bundle.Settings, ibm.Settings}

func (*sluice) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Description = "Governs a shared Kafka platform: tenants, streams, access, published options and guardrails."
	resp.Schema.Attributes = map[string]schema.Attribute{
		"owner": schema.StringAttribute{
			Optional:    true,
			Description: "The team that this configuration writes bundle entries as; only it can change them. `SLUICE_OWNER`, or else `default`.",
		},
	}
	for _, group := range groups {
		help := group.Help
		for _, s := range group.Settings {
			help += fmt.Sprintf("\n- `%s`: %s Variable: `%s`.", s.Name, s.Help, group.Variable(s.Name))
		}
		// Dynamic, so that a misspelled setting is seen: package strict says why.
		resp.Schema.Attributes[group.Name] = schema.DynamicAttribute{Optional: true, Sensitive: true, MarkdownDescription: help}
	}
}

// Configure connects to nothing: a service is opened when a resource first needs it.
func (*sluice) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	settings := map[string]setting.Values{}
	var configured map[string]tftypes.Value
	if err := req.Config.Raw.As(&configured); err != nil {
		resp.Diagnostics.AddError("Invalid provider settings", err.Error())
	}
	for _, group := range groups {
		if !configured[group.Name].IsFullyKnown() {
			continue
		}
		explicit, err := explicitSettings(group, configured[group.Name])
		if err != nil {
			resp.Diagnostics.AddAttributeError(path.Root(group.Name), "Invalid provider setting", err.Error())
		}
		settings[group.Name] = group.Resolve(explicit)
	}

	var configuredOwner types.String
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("owner"), &configuredOwner)...)
	var owner *string
	if !configuredOwner.IsUnknown() {
		owner = new(cmp.Or(configuredOwner.ValueString(), strings.TrimSpace(os.Getenv("SLUICE_OWNER")), "default"))
	}

	platform := resources.NewPlatform(owner, settings, req.Config.Raw.IsFullyKnown())
	resp.ResourceData, resp.DataSourceData = platform, platform
}

var wanted = map[setting.Type]string{
	setting.Text: "a string",
	setting.Bool: "true or false",
	setting.List: "a list of strings, or one string with commas between them",
}

// explicitSettings spells each configured value as its environment variable would.
func explicitSettings(group setting.Group, configured tftypes.Value) (map[string]string, error) {
	var values map[string]tftypes.Value
	if configured.As(&values) != nil {
		return nil, problem.At(group.Name, "must be an object, written { name = value }")
	}
	var names []string
	for _, s := range group.Settings {
		names = append(names, s.Name)
	}

	explicit := map[string]string{}
	for name, value := range values {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, strict.Unknown(group.Name, name, names)
		}
		if value.IsNull() {
			continue
		}
		var items []tftypes.Value
		if group.Settings[i].Type != setting.List || value.As(&items) != nil {
			items = []tftypes.Value{value}
		}
		texts := make([]string, len(items))
		for n, item := range items {
			var isPrimitive bool
			if texts[n], isPrimitive = strict.Text(item); !isPrimitive {
				return nil, problem.At(group.Name+"."+name, "has the wrong type; give %s", wanted[group.Settings[i].Type])
			}
		}
		explicit[name] = strings.Join(texts, ",")
	}
	return explicit, nil
}
