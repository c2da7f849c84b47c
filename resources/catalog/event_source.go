package catalog

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/record"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/entry"
)

type eventSourceModel struct {
	Name      string           `tfsdk:"name"`
	Topic     string           `tfsdk:"topic"`
	Direction bundle.Direction `tfsdk:"direction"`
	Format    record.Format    `tfsdk:"format"`
	Schema    *string          `tfsdk:"schema"`
}

var eventSource = entry.Kind[eventSourceModel, bundle.EventSource]{
	NamedBy:     []string{"name"},
	Description: "A topic, with the format of its records, that options can offer.",
	Attributes: map[string]schema.Attribute{
		"name":      resources.NamePart("The source's name."),
		"topic":     schema.StringAttribute{Required: true, Description: "The real topic. Subscribers never see this name."},
		"direction": schema.StringAttribute{Required: true, Description: "What subscribers do: `consume` or `produce`."},
		"format": schema.StringAttribute{
			Description: "`json`, or by default `unknown`, which allows no control on values.",
			Optional:    true, Computed: true, Default: stringdefault.StaticString(string(record.FormatUnknown)),
		},
		"schema": schema.StringAttribute{
			Description: "JSON Schema of the values.",
			Optional:    true,
			Validators:  []validator.String{stringvalidator.LengthAtLeast(1)},
		},
	},
	Spec: func(m eventSourceModel, _ bundle.EventSource) (bundle.EventSource, error) {
		return bundle.EventSource{Topic: m.Topic, Direction: m.Direction, Format: m.Format, Schema: entry.Value(m.Schema)}, nil
	},
	Model: func(name string, s bundle.EventSource, _ eventSourceModel) eventSourceModel {
		return eventSourceModel{Name: name, Topic: s.Topic, Direction: s.Direction, Format: s.Format, Schema: entry.Optional(s.Schema)}
	},
}
