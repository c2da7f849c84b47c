package catalog

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/entry"
)

type optionModel struct {
	Alias       string         `tfsdk:"alias"`
	EventSource string         `tfsdk:"event_source"`
	Description *string        `tfsdk:"description"`
	State       bundle.State   `tfsdk:"state"`
	Controls    *controlsModel `tfsdk:"controls"`
}

var option = entry.Kind[optionModel, bundle.Option]{
	NamedBy:     []string{"alias"},
	Description: "An event source, offered under an alias and behind controls.",
	Attributes: map[string]schema.Attribute{
		"alias":        resources.NamePart("The topic name that subscribers use."),
		"event_source": schema.StringAttribute{Required: true, Description: "The source's name."},
		"description":  schema.StringAttribute{Optional: true, Description: "What the option offers."},
		"state": schema.StringAttribute{
			Description: "`unpublished` (the default), `published`, `archived` (no new subscribers) or `suspended` (serves nothing).",
			Optional:    true, Computed: true, Default: stringdefault.StaticString(string(bundle.Unpublished)),
		},
		"controls": controlsAttribute,
	},
	Spec: func(m optionModel, _ bundle.Option) (bundle.Option, error) {
		return bundle.Option{
			EventSource: m.EventSource, Description: entry.Value(m.Description), State: m.State, Controls: entry.Value(m.Controls).spec(),
		}, nil
	},
	Model: func(alias string, o bundle.Option, _ optionModel) optionModel {
		return optionModel{
			Alias: alias, EventSource: o.EventSource, Description: entry.Optional(o.Description), State: o.State, Controls: controlsOf(o.Controls),
		}
	},
}
