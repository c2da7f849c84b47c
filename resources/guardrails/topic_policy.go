package guardrails

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/resources/entry"
)

type topicPolicyModel struct {
	Name      string                `tfsdk:"name"`
	Topic     string                `tfsdk:"topic"`
	Configs   map[string]limitModel `tfsdk:"configs"`
	Blacklist *blacklistModel       `tfsdk:"blacklist"`
}

type limitModel struct {
	Min           *int64            `tfsdk:"min"`
	Max           *int64            `tfsdk:"max"`
	Values        []string          `tfsdk:"values"`
	Value         *string           `tfsdk:"value"`
	Action        *guardrail.Action `tfsdk:"action"`
	OverrideValue *string           `tfsdk:"override_value"`
}

type blacklistModel struct {
	Values []string          `tfsdk:"values"`
	Action *guardrail.Action `tfsdk:"action"`
}

var topicPolicy = entry.Kind[topicPolicyModel, bundle.TopicPolicy]{
	NamedBy:     []string{"name"},
	Renames:     true,
	Description: "Limits on topic settings, checked at plan and enforced by the gateway.",
	Attributes: map[string]schema.Attribute{
		"name": nameAttribute,
		"topic": schema.StringAttribute{
			Description: "Regular expression that a topic's whole name must match for the policy to apply. All topics by default.",
			Optional:    true, Computed: true, Default: stringdefault.StaticString(".*"),
		},
		"configs": schema.MapNestedAttribute{
			Description: "Limits, by topic setting.",
			Optional:    true,
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"min":            schema.Int64Attribute{Optional: true, Description: "The least value."},
				"max":            schema.Int64Attribute{Optional: true, Description: "The greatest value. Unlimited is above every maximum."},
				"values":         schema.SetAttribute{Optional: true, ElementType: types.StringType, Description: "The values allowed."},
				"value":          schema.StringAttribute{Optional: true, Description: "The one value allowed."},
				"action":         schema.StringAttribute{Optional: true, Description: "BLOCK (the default), INFO or OVERRIDE."},
				"override_value": schema.StringAttribute{Optional: true, Description: "What OVERRIDE writes instead. By default, `value`."},
			}},
		},
		"blacklist": schema.SingleNestedAttribute{
			Description: "Settings that cannot be set or reset.",
			Optional:    true,
			Attributes: map[string]schema.Attribute{
				"values": schema.SetAttribute{Required: true, ElementType: types.StringType, Description: "The settings."},
				"action": schema.StringAttribute{Optional: true, Description: "BLOCK (the default) or INFO."},
			},
		},
	},
	Spec:    topicPolicySpec,
	Model:   topicPolicyOf,
	Planned: policyPlanned[bundle.TopicPolicy],
}

func topicPolicySpec(m topicPolicyModel, _ bundle.TopicPolicy) (bundle.TopicPolicy, error) {
	policy := guardrail.TopicPolicy{Topic: m.Topic, Configs: map[string]guardrail.Limit{}}
	for key, l := range m.Configs {
		policy.Configs[key] = guardrail.Limit{
			Min: l.Min, Max: l.Max, Values: sorted(l.Values), Value: l.Value, Action: entry.Value(l.Action), OverrideValue: l.OverrideValue,
		}
	}
	if b := m.Blacklist; b != nil {
		policy.Blacklist = &guardrail.Blacklist{Values: sorted(b.Values), Action: entry.Value(b.Action)}
	}
	return bundle.TopicPolicy{TopicPolicy: policy}, nil
}

func topicPolicyOf(name string, policy bundle.TopicPolicy, _ topicPolicyModel) topicPolicyModel {
	m := topicPolicyModel{Name: name, Topic: policy.Topic}
	if len(policy.Configs) > 0 {
		m.Configs = map[string]limitModel{}
	}
	for key, l := range policy.Configs {
		m.Configs[key] = limitModel{
			Min: l.Min, Max: l.Max, Values: sorted(l.Values), Value: l.Value, Action: entry.Optional(l.Action), OverrideValue: l.OverrideValue,
		}
	}
	if b := policy.Blacklist; b != nil {
		m.Blacklist = &blacklistModel{Values: sorted(b.Values), Action: entry.Optional(b.Action)}
	}
	return m
}

func sorted(set []string) []string { return slices.Compact(slices.Sorted(slices.Values(set))) }
