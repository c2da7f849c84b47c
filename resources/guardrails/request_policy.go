package guardrails

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/resources/entry"
)

type requestPolicyModel struct {
	Name  string      `tfsdk:"name"`
	Rules []ruleModel `tfsdk:"rules"`
}

type ruleModel struct {
	Request     string `tfsdk:"request"`
	Description string `tfsdk:"description"`
	Rule        string `tfsdk:"rule"`
	Action      string `tfsdk:"action"`
}

var requestPolicy = entry.Kind[requestPolicyModel, bundle.RequestPolicy]{
	NamedBy:     []string{"name"},
	Renames:     true,
	Description: "CEL rules on Kafka requests, checked at plan and enforced by the gateway.",
	Attributes: map[string]schema.Attribute{
		"name": nameAttribute,
		"rules": schema.ListNestedAttribute{
			Description: "The rules, in order.",
			Required:    true,
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"request":     schema.StringAttribute{Required: true, Description: "One of " + strings.Join(guardrail.RequestTypes(), ", ") + "."},
				"description": schema.StringAttribute{Required: true, Description: "What a refused client is told."},
				"rule":        schema.StringAttribute{Required: true, Description: "CEL expression that is true of a valid request."},
				"action":      schema.StringAttribute{Required: true, Description: "reject, or passthrough to record the violation only."},
			}},
		},
	},
	Spec: func(m requestPolicyModel, _ bundle.RequestPolicy) (bundle.RequestPolicy, error) {
		rules := entry.Map(m.Rules, func(r ruleModel) guardrail.Rule { return guardrail.Rule(r) })
		return bundle.RequestPolicy{RequestPolicy: guardrail.RequestPolicy{Rules: rules}}, nil
	},
	Model: func(name string, policy bundle.RequestPolicy, _ requestPolicyModel) requestPolicyModel {
		return requestPolicyModel{Name: name, Rules: entry.Map(policy.Rules, func(r guardrail.Rule) ruleModel { return ruleModel(r) })}
	},
	Planned: policyPlanned[bundle.RequestPolicy],
}
