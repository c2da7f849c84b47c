package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/elastic"
	"sluice.local/terraform-provider-sluice/internal/ibm"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/setting"
	"sluice.local/terraform-provider-sluice/resources"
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
		attributes := map[string]schema.Attribute{}
		for _, s := range group.Settings {
			help := fmt.Sprintf("%s Variable: `%s`.", s.Help, group.Variable(s.Name))
			switch s.Type {
			case setting.Text:
				attributes[s.Name] = schema.StringAttribute{Optional: true, Sensitive: s.Secret, Description: help}
			case setting.Bool:
				attributes[s.Name] = schema.BoolAttribute{Optional: true, Description: help}
			case setting.List:
				attributes[s.Name] = schema.DynamicAttribute{Optional: true, Description: help}
			}
		}
		resp.Schema.Attributes[group.Name] = schema.SingleNestedAttribute{Optional: true, Description: group.Help, Attributes: attributes}
	}
}

// Configure connects to nothing: a service is opened when a resource first needs it.
func (*sluice) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	settings := map[string]setting.Values{}
	for _, group := range groups {
		var configured types.Object
		resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root(group.Name), &configured)...)
		if !resources.Known(ctx, configured) {
			continue
		}
		explicit := map[string]string{}
		for name, value := range configured.Attributes() {
			// A null that has a type, such as an unset variable's, is not null as a Dynamic.
			if dynamic, ok := value.(types.Dynamic); value.IsNull() || ok && dynamic.IsUnderlyingValueNull() {
				continue
			}
			text, err := textOf(value)
			if err != nil {
				resp.Diagnostics.AddAttributeError(path.Root(group.Name).AtName(name), "Invalid provider setting", err.Error())
			}
			explicit[name] = text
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

// textOf spells a configured value as its environment variable would.
func textOf(value attr.Value) (string, error) {
	switch value := value.(type) {
	case types.String:
		return value.ValueString(), nil
	case types.Bool:
		return strconv.FormatBool(value.ValueBool()), nil
	case types.Dynamic:
		if value.IsNull() {
			return "", nil
		}
		return textOf(value.UnderlyingValue())
	case interface{ Elements() []attr.Value }:
		var items []string
		for _, element := range value.Elements() {
			item, err := textOf(element)
			if err != nil {
				return "", err
			}
			items = append(items, item)
		}
		return strings.Join(items, ","), nil
	}
	return "", errors.New("give a list of strings, or one string with commas between them")
}
