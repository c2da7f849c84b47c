package access

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/access"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/stream"
	"sluice.local/terraform-provider-sluice/resources"
)

type policyModel struct {
	ID             types.String `tfsdk:"id"`
	Credential     types.String `tfsdk:"credential"`
	DataIntegrator types.Set    `tfsdk:"data_integrator"`
	DataConsumer   types.Set    `tfsdk:"data_consumer"`
	Permissions    types.Set    `tfsdk:"permissions"`
}

var permissions = snapshot((*access.Kafka).AllPermissions)

var accessPolicy = resources.Resource[policyModel]{
	Name: "access_policy",
	Schema: schema.Schema{
		MarkdownDescription: "All that one credential may do. An ACL that is added by hand is drift, and apply removes it.",
		Attributes: map[string]schema.Attribute{
			"id":              resources.Stable("The credential's id, and the import id."),
			"credential":      resources.NamePart("The id of a `sluice_service_credential`."),
			"data_integrator": schema.SetAttribute{Optional: true, ElementType: types.StringType, Description: "Ids of the streams that it writes."},
			"data_consumer":   schema.SetAttribute{Optional: true, ElementType: types.StringType, Description: "Ids of the streams that it only reads."},
			"permissions":     schema.SetAttribute{Computed: true, ElementType: types.StringType, Description: "The resulting ACLs, one by one."},
		},
	},
	Plan:   planPolicy,
	Create: createPolicy,
	Read:   readPolicy,
	Update: updatePolicy,
	Delete: deletePolicy,
}

// planPolicy plans the permissions that the configuration asks for. A refresh
// stores those that the broker has, so any difference is a change.
func planPolicy(ctx context.Context, op *resources.Op, change resources.Change[policyModel]) error {
	m := change.Planned
	if m == nil {
		return nil
	}
	m.ID = m.Credential
	if !resources.Known(ctx, m.Credential, m.DataIntegrator, m.DataConsumer) {
		return nil
	}
	wanted, err := m.wanted(ctx)
	if err != nil {
		return err
	}
	m.Permissions = setOf(wanted.Lines())
	_, err = backEndFor(ctx, op, "credential", m.Credential)
	return err
}

func (m *policyModel) wanted(ctx context.Context) (access.Permissions, error) {
	integrator, integratorErr := m.grants(ctx, m.DataIntegrator, access.Integrator)
	consumer, consumerErr := m.grants(ctx, m.DataConsumer, access.Consumer)
	if err := errors.Join(problem.Under("data_integrator", integratorErr), problem.Under("data_consumer", consumerErr)); err != nil {
		return nil, err
	}
	if len(integrator)+len(consumer) == 0 {
		return nil, errors.New("the policy grants nothing; name a stream in data_integrator or data_consumer, or remove the policy")
	}
	return access.ACLs(slices.Concat(integrator, consumer)), nil
}

func (m *policyModel) grants(ctx context.Context, streams types.Set, role func(string, stream.Name) []access.Grant) ([]access.Grant, error) {
	var ids []string
	if err := resources.Failure(streams.ElementsAs(ctx, &ids, false)); err != nil {
		return nil, err
	}
	var grants []access.Grant
	for _, id := range ids {
		name, err := stream.ParseID(id)
		if err != nil {
			return nil, err
		}
		grants = append(grants, role(m.Credential.ValueString(), name)...)
	}
	return grants, nil
}

func createPolicy(ctx context.Context, op *resources.Op, m *policyModel) error {
	kafka, backEndErr := backEndFor(ctx, op, "credential", m.Credential)
	wanted, wantedErr := m.wanted(ctx)
	if err := errors.Join(backEndErr, wantedErr); err != nil {
		return err
	}
	err := kafka.CreatePermissions(ctx, m.Credential.ValueString(), wanted, op.KeepState)
	if errors.Is(err, access.ErrExists) {
		return op.AlreadyExists("A credential has one policy, and that of "+m.Credential.String(), m.Credential.ValueString())
	}
	return err
}

func updatePolicy(ctx context.Context, op *resources.Op, _, m *policyModel) error {
	kafka, backEndErr := backEndFor(ctx, op, "credential", m.Credential)
	wanted, wantedErr := m.wanted(ctx)
	if err := errors.Join(backEndErr, wantedErr); err != nil {
		return err
	}
	return kafka.SetPermissions(ctx, m.Credential.ValueString(), wanted)
}

func deletePolicy(ctx context.Context, op *resources.Op, m *policyModel) error {
	kafka, err := backEndFor(ctx, op, "credential", m.Credential)
	if err != nil {
		return err
	}
	return kafka.SetPermissions(ctx, m.Credential.ValueString(), nil)
}

func readPolicy(ctx context.Context, op *resources.Op, m *policyModel) (bool, error) {
	all, err := permissions.Get(ctx, op.Platform)
	current := all[m.ID.ValueString()]
	if m.Credential.IsNull() {
		m.inferStreams(current)
	}
	m.Permissions = setOf(current.Lines())
	return len(current) > 0, err
}

// inferStreams fills in an imported policy. ACLs that fit no role are left to show as drift.
func (m *policyModel) inferStreams(current access.Permissions) {
	m.Credential = m.ID
	var integrated, consumed []string
	for _, topic := range current.Topics() {
		name, suffix, err := stream.ParseTopic(topic)
		switch {
		case err != nil || suffix != stream.In:
		case current.Include(access.Integrator(m.ID.ValueString(), name)):
			integrated = append(integrated, name.ID())
		case current.Include(access.Consumer(m.ID.ValueString(), name)):
			consumed = append(consumed, name.ID())
		}
	}
	m.DataIntegrator, m.DataConsumer = setOf(integrated), setOf(consumed)
}

// setOf is null for no items.
func setOf(items []string) types.Set {
	if len(items) == 0 {
		return types.SetNull(types.StringType)
	}
	values := make([]attr.Value, len(items))
	for i, item := range items {
		values[i] = types.StringValue(item)
	}
	return types.SetValueMust(types.StringType, values)
}
