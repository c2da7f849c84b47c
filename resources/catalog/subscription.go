package catalog

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/entry"
)

type pairModel struct {
	Application string `tfsdk:"application"`
	Option      string `tfsdk:"option"`
}

func (m pairModel) spec() bundle.Pair { return bundle.NewPair(m.Application, m.Option) }

func pairOf(p bundle.Pair) pairModel {
	return pairModel{Application: p.Application.Name, Option: p.Option.Name}
}

var (
	applicationAttribute = resources.NamePart("The application's name.")
	optionAttribute      = resources.NamePart("The option's alias.")
)

type accessRequestModel struct {
	pairModel
	Reason  string  `tfsdk:"reason"`
	Contact *string `tfsdk:"contact"`
}

var accessRequest = entry.Kind[accessRequestModel, bundle.AccessRequest]{
	NamedBy:     []string{"application", "option"},
	Description: "Asks an option's owner to let an application subscribe. Its id is `<application>/<alias>`.",
	Attributes: map[string]schema.Attribute{
		"application": applicationAttribute,
		"option":      optionAttribute,
		"reason":      schema.StringAttribute{Required: true, Description: "Why the application needs the data."},
		"contact":     schema.StringAttribute{Optional: true, Description: "Who to ask, if not the application's contact."},
	},
	Spec: func(m accessRequestModel, _ bundle.AccessRequest) (bundle.AccessRequest, error) {
		return bundle.AccessRequest{Pair: m.spec(), Reason: m.Reason, Contact: entry.Value(m.Contact)}, nil
	},
	Model: func(_ string, r bundle.AccessRequest, _ accessRequestModel) accessRequestModel {
		return accessRequestModel{pairModel: pairOf(r.Pair), Reason: r.Reason, Contact: entry.Optional(r.Contact)}
	},
}

type accessDecisionModel struct {
	Request  string          `tfsdk:"request"`
	Decision bundle.Decision `tfsdk:"decision"`
}

var accessDecision = entry.Kind[accessDecisionModel, bundle.AccessDecision]{
	NamedBy:     []string{"request"},
	Description: "The answer of an option's owner to a request. Rejecting later, or deleting it, ends the access.",
	Attributes: map[string]schema.Attribute{
		"request":  resources.NamePart("The request's id."),
		"decision": schema.StringAttribute{Required: true, Description: "`approved` or `rejected`."},
	},
	Spec: func(m accessDecisionModel, _ bundle.AccessDecision) (bundle.AccessDecision, error) {
		return bundle.AccessDecision{Request: bundle.Ref{Name: m.Request}, Decision: m.Decision}, nil
	},
	Model: func(name string, d bundle.AccessDecision, _ accessDecisionModel) accessDecisionModel {
		return accessDecisionModel{Request: name, Decision: d.Decision}
	},
}

type subscriptionModel struct {
	pairModel
	Approval *string `tfsdk:"approval"`
}

var subscription = entry.Kind[subscriptionModel, bundle.Subscription]{
	NamedBy:     []string{"application", "option"},
	Description: "Lets an application use an option. Its id is `<application>/<alias>`.",
	Attributes: map[string]schema.Attribute{
		"application": applicationAttribute,
		"option":      optionAttribute,
		"approval":    schema.StringAttribute{Optional: true, Description: "The decision's id, where the option wants approval."},
	},
	Spec: func(m subscriptionModel, _ bundle.Subscription) (bundle.Subscription, error) {
		return bundle.Subscription{Pair: m.spec(), Approval: entry.Value(m.Approval)}, nil
	},
	Model: func(_ string, s bundle.Subscription, _ subscriptionModel) subscriptionModel {
		return subscriptionModel{pairModel: pairOf(s.Pair), Approval: entry.Optional(s.Approval)}
	},
}
