package access

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/access"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/resources"
)

// plannedPolicies has the permissions that this run has planned, by credential.
var plannedPolicies = resources.NewService(func(context.Context, *resources.Platform) (*sync.Map, error) { return new(sync.Map), nil })

// planPolicy plans the permissions that the configuration asks for. A refresh
// stores those that the back end has, so any difference is a change.
func planPolicy(ctx context.Context, op *resources.Op, change resources.Change[policyModel]) error {
	m := change.Planned
	if m == nil {
		return nil
	}
	m.ID = m.Credential
	if !resources.Known(ctx, m.Credential, m.DataIntegrator, m.DataConsumer, m.Gateway, m.Grants) {
		return nil
	}
	lines, err := m.describe(ctx, op)
	if err != nil {
		return err
	}
	m.Permissions = setOf(lines)

	b, err := backEndFor(ctx, op, "credential", m.Credential)
	if err != nil {
		return err
	}
	if change.Prior == nil {
		if err := m.checkGrantee(ctx, op, b); err != nil {
			return err
		}
	}

	// One resource can be planned twice, so only a difference proves a second policy. Create catches an equal one.
	planned, err := plannedPolicies.Get(ctx, op.Platform)
	text := strings.Join(lines, "\n")
	if other, _ := planned.LoadOrStore(m.Credential.ValueString(), text); other != text {
		return problem.At("credential", "%s has two sluice_access_policy resources, and each would remove the other's grants; merge them", m.Credential)
	}
	return err
}

func (m *policyModel) describe(ctx context.Context, op *resources.Op) ([]string, error) {
	grants, err := m.grants(ctx, op)
	if err != nil {
		return nil, err
	}
	d, err := dialect(ctx, op)
	if err != nil {
		return nil, err
	}
	lines, err := d.Describe(grants)
	if writeOnly, ok := errors.AsType[*access.WriteOnlyError](err); ok {
		if slices.Contains(m.gatewayTopics("produce_topics"), writeOnly.Topic) {
			return nil, problem.At("gateway.produce_topics", "%v. If that is acceptable, add it to gateway.topics too", err)
		}
		return nil, problem.At("grants", "%v. If that is acceptable, grant reader on it too", err)
	}
	return lines, err
}

// checkGrantee brings the creation's refusal forward, to before a replacement has removed the old grants.
func (m *policyModel) checkGrantee(ctx context.Context, op *resources.Op, b access.BackEnd) error {
	var configured types.String
	if err := op.Configured(ctx, "principal", &configured); err != nil || configured.IsUnknown() {
		return err
	}
	return b.CheckGrantee(ctx, m.identity())
}

func (m *policyModel) prepare(ctx context.Context, op *resources.Op) (access.BackEnd, []access.Grant, error) {
	grants, err := m.grants(ctx, op)
	if err != nil {
		return nil, nil, err
	}
	b, err := backEndFor(ctx, op, "credential", m.Credential)
	return b, grants, err
}

func createPolicy(ctx context.Context, op *resources.Op, m *policyModel) error {
	b, grants, err := m.prepare(ctx, op)
	if err != nil {
		return err
	}
	err = b.CreatePolicy(ctx, m.identity(), grants, func(id access.Identity) {
		m.Principal = types.StringValue(id.Principal)
		op.KeepState()
	})
	if errors.Is(err, access.ErrExists) {
		return op.AlreadyExists("A credential has one policy, and that of "+m.Credential.String(), m.Credential.ValueString())
	}
	return err
}

func updatePolicy(ctx context.Context, op *resources.Op, prior, m *policyModel) error {
	b, grants, err := m.prepare(ctx, op)
	if err != nil {
		return err
	}
	return b.SetPolicy(ctx, prior.identity(), grants)
}

func deletePolicy(ctx context.Context, op *resources.Op, m *policyModel) error {
	b, err := backEndFor(ctx, op, "credential", m.Credential)
	if err != nil {
		return err
	}
	return b.SetPolicy(ctx, m.identity(), nil)
}

// readPolicy keeps a policy for as long as its credential exists: IAM gives an
// empty list also to a caller who may not see the policies.
func readPolicy(ctx context.Context, op *resources.Op, m *policyModel) (bool, error) {
	if _, err := backEndFor(ctx, op, "credential", m.ID); err != nil {
		return false, err
	}
	listed, err := survey.Get(ctx, op.Platform)
	if err != nil {
		return false, err
	}
	held, err := listed.Permissions(ctx, m.identity())
	if err != nil {
		return false, unlessNotFound(err)
	}
	m.Permissions = setOf(held.Lines)
	if importing := m.Credential.IsNull(); importing {
		return len(held.Lines) > 0, m.infer(ctx, op, held)
	}
	return true, nil
}
