package guardrails

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/internal/topicconfig"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/entry"
)

// plannedSoFar is one run's policies and requests. Each newcomer of either kind
// meets all of the other kind, so Terraform's order does not change a verdict.
type plannedSoFar struct {
	mu       sync.Mutex
	policies guardrail.Set
	requests []guardrail.Request
}

var planned = resources.NewService(func(context.Context, *resources.Platform) (*plannedSoFar, error) {
	return new(plannedSoFar), nil
})

var storedPolicies = resources.NewService(func(ctx context.Context, p *resources.Platform) (guardrail.Set, error) {
	session, err := entry.Bundle.Get(ctx, p)
	if err != nil || session.Stored() == nil {
		return nil, err
	}
	var set guardrail.Set
	for _, stored := range session.Stored().Entries() {
		policy, err := stored.CompileGuardrail()
		if err != nil {
			return nil, err
		}
		if policy != nil {
			set = append(set, policy)
		}
	}
	return set, nil
})

var situation = resources.NewService(func(ctx context.Context, p *resources.Platform) (guardrail.Situation, error) {
	cluster, err := resources.Kafka.Get(ctx, p)
	if err != nil {
		return guardrail.Situation{}, err
	}
	mechanism := ""
	if cluster.Config.SASL != nil {
		mechanism = cluster.Config.SASL.Name()
	}
	// Defaults that cannot be read stay unknown, and a limit that needs one then says so.
	defaults, _ := topicconfig.ReadDefaults(ctx, cluster.Client)
	return guardrail.Situation{AuthType: guardrail.AuthType(mechanism), Principal: cluster.Config.Username, ClientID: "sluice", Defaults: defaults}, nil
})

// Check judges the requests that a planned change would send, by the stored
// policies and by those in the same plan. Call it from Plan, once the values are known.
func Check(ctx context.Context, op *resources.Op, requests ...guardrail.Request) error {
	if len(requests) == 0 {
		return nil
	}
	stored, storedErr := storedPolicies.Get(ctx, op.Platform)
	run, runErr := planned.Get(ctx, op.Platform)
	if err := errors.Join(storedErr, runErr); err != nil {
		return err
	}
	run.mu.Lock()
	run.requests = append(run.requests, requests...)
	policies := slices.Concat(stored, run.policies)
	run.mu.Unlock()
	return judge(ctx, op, policies, requests)
}

// policyPlanned judges the requests that were planned before the policy.
func policyPlanned[S bundle.Guardrail](ctx context.Context, op *resources.Op, name string, spec S) error {
	policy, compileErr := spec.Compile(name)
	run, runErr := planned.Get(ctx, op.Platform)
	if err := errors.Join(compileErr, runErr); err != nil {
		return err
	}
	run.mu.Lock()
	run.policies = append(run.policies, policy)
	requests := slices.Clone(run.requests)
	run.mu.Unlock()
	return judge(ctx, op, guardrail.Set{policy}, requests)
}

func judge(ctx context.Context, op *resources.Op, policies guardrail.Set, requests []guardrail.Request) error {
	if len(policies) == 0 || len(requests) == 0 {
		return nil
	}
	caller, err := situation.Get(ctx, op.Platform)
	if err != nil {
		return err
	}
	var refusals []error
	for _, request := range requests {
		for _, policy := range policies {
			// One policy at a time: no override is applied at plan, so none may hide another's verdict.
			verdict := guardrail.Set{policy}.Judge(caller, request)
			subject := fmt.Sprintf("%s breaks the policy %q", request.Subject(), policy.Name())
			if verdict.Blocked() {
				refusals = append(refusals, fmt.Errorf("%s: %s", subject, verdict.Refusal()))
			}
			for _, violation := range verdict {
				switch violation.Action {
				case guardrail.Info:
					op.Warn("A guardrail objects", fmt.Errorf("%s: %s", subject, violation.Message))
				case guardrail.Override:
					refusals = append(refusals, fmt.Errorf("%s: %s. Terraform cannot override what is configured, so set %s to %s",
						subject, violation.Message, violation.Key, violation.Replacement))
				}
			}
		}
	}
	return errors.Join(refusals...)
}
