package access

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/access"
	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/resources"
)

func stringSet(description string) schema.SetAttribute {
	return schema.SetAttribute{Optional: true, ElementType: types.StringType, Description: description}
}

var accessPolicy = resources.Resource[policyModel]{
	Name: "access_policy",
	Schema: schema.Schema{
		MarkdownDescription: "All that one credential may do, as Kafka ACLs or IBM Cloud IAM policies. One that is added by hand is drift, and apply removes it.",
		Attributes: map[string]schema.Attribute{
			"id":              resources.Stable("The credential's id, and the import id."),
			"credential":      resources.NamePart("The id of a `sluice_service_credential`."),
			"data_integrator": stringSet("Ids of the streams that it writes: it reads and writes `in`, reads `notification`, and has the groups and transactional ids that begin `<credential>.`."),
			"data_consumer":   stringSet("Ids of the streams that it only reads: `in` and `notification`, in groups that begin `<credential>.`."),
			"gateway": schema.SingleNestedAttribute{
				Optional: true, Description: "What the gateway's own account needs: to read the bundle, the event sources' topics and the brokers' settings, and to use its subscribers' groups.",
				Attributes: map[string]schema.Attribute{
					"topics":         stringSet("The topics of the consume sources."),
					"produce_topics": stringSet("The topics of the produce sources. With any, it also gets its subscribers' transactional ids."),
				},
			},
			"grants": schema.SetNestedAttribute{
				Optional: true, Description: "Anything else.",
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"resource_type": schema.StringAttribute{Required: true, Description: "`topic`, `group` or `transactional_id`."},
					"name":          schema.StringAttribute{Optional: true, Description: "An exact name."},
					"pattern":       schema.StringAttribute{Optional: true, Description: "Names that match, where `*` is any run of characters and `?` is one. Kafka takes only one `*`, at the end."},
					"role":          schema.StringAttribute{Required: true, Description: "`reader`, `writer` or `manager`."},
				}},
			},
			"principal": schema.StringAttribute{
				Optional: true, Computed: true,
				Description:   "The credential's principal. To create a policy for a Service ID that was made by hand, set it to the imported credential's `principal`.",
				Validators:    []validator.String{stringvalidator.LengthAtLeast(1)},
				PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown(), stringplanmodifier.RequiresReplaceIfConfigured()},
			},
			"permissions": schema.SetAttribute{Computed: true, ElementType: types.StringType, Description: "The resulting ACLs or IAM policies, one by one."},
		},
	},
	Plan:   planPolicy,
	Create: createPolicy,
	Read:   readPolicy,
	Update: updatePolicy,
	Delete: deletePolicy,
}

type policyModel struct {
	ID             types.String `tfsdk:"id"`
	Credential     types.String `tfsdk:"credential"`
	DataIntegrator types.Set    `tfsdk:"data_integrator"`
	DataConsumer   types.Set    `tfsdk:"data_consumer"`
	Gateway        types.Object `tfsdk:"gateway"`
	Grants         types.Set    `tfsdk:"grants"`
	Principal      types.String `tfsdk:"principal"`
	Permissions    types.Set    `tfsdk:"permissions"`
}

type gatewayModel struct {
	Topics        types.Set `tfsdk:"topics"`
	ProduceTopics types.Set `tfsdk:"produce_topics"`
}

type grantModel struct {
	ResourceType string       `tfsdk:"resource_type"`
	Name         types.String `tfsdk:"name"`
	Pattern      types.String `tfsdk:"pattern"`
	Role         string       `tfsdk:"role"`
}

func (m *policyModel) identity() access.Identity {
	return access.Identity{Name: m.ID.ValueString(), Principal: m.Principal.ValueString()}
}

func (m *policyModel) gatewayTopics(attribute string) []string {
	topics, _ := m.Gateway.Attributes()[attribute].(types.Set)
	return stringsOf(topics)
}

// grants expands a model whose settings are all known.
func (m *policyModel) grants(ctx context.Context, op *resources.Op) ([]access.Grant, error) {
	policy := access.Policy{Credential: m.Credential.ValueString(), DataIntegrator: stringsOf(m.DataIntegrator), DataConsumer: stringsOf(m.DataConsumer)}
	var declared []grantModel
	if err := resources.Failure(m.Grants.ElementsAs(ctx, &declared, false)); err != nil {
		return nil, err
	}
	for _, g := range declared {
		target := access.Target{Resource: access.Resource(g.ResourceType), Name: g.Name.ValueString(), Pattern: g.Pattern.ValueString()}
		policy.Grants = append(policy.Grants, access.Grant{Target: target, Role: access.Role(g.Role)})
	}
	if !m.Gateway.IsNull() {
		topic, err := bundleTopic(op)
		if err != nil {
			return nil, err
		}
		policy.Gateway = &access.Gateway{BundleTopic: topic, Topics: m.gatewayTopics("topics"), ProduceTopics: m.gatewayTopics("produce_topics")}
	}
	return policy.Expand()
}

// infer fills in an imported policy from what its credential holds.
func (m *policyModel) infer(ctx context.Context, op *resources.Op, held access.Permissions) error {
	topic, err := bundleTopic(op)
	policy := access.Infer(held.Name, topic, held.Grants)
	m.Credential, m.Principal = m.ID, types.StringValue(held.Principal)
	m.DataIntegrator, m.DataConsumer = optionalSet(policy.DataIntegrator), optionalSet(policy.DataConsumer)

	var declared []grantModel
	for _, g := range policy.Grants {
		declared = append(declared, grantModel{ResourceType: string(g.Resource), Name: optionalString(g.Name), Pattern: optionalString(g.Pattern), Role: string(g.Role)})
	}
	grants, diagnostics := types.SetValueFrom(ctx, m.Grants.ElementType(ctx), declared)
	m.Grants = grants
	if policy.Gateway != nil {
		gateway, more := types.ObjectValueFrom(ctx, m.Gateway.AttributeTypes(ctx), gatewayModel{optionalSet(policy.Gateway.Topics), optionalSet(policy.Gateway.ProduceTopics)})
		m.Gateway, diagnostics = gateway, append(diagnostics, more...)
	}
	return errors.Join(err, resources.Failure(diagnostics))
}

func bundleTopic(op *resources.Op) (string, error) {
	values, err := op.Settings(bundle.Settings)
	if err != nil {
		return "", err
	}
	return bundle.Topic(values)
}
