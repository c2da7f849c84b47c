package gateway

import (
	"errors"
	"log/slog"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/internal/topicconfig"
)

// guard puts the guardrails in front of an admin request that is a batch of
// Items, each answered by a Result. An item is refused alone; the rest proceed.
type guard[Item, Result any] struct {
	api kmsg.Key
	// identify returns what pairs an item with its result.
	identify func(Item) resourceKey
	outcome  func(Result) (resourceKey, int16)
	// describe returns what the guardrails judge. A *kerr.Error becomes the item's result.
	describe func(Item) (guardrail.Request, error)
	// override, if the item has settings, sets one.
	override func(item *Item, key, value string)
	send     func(items []Item, dryRun bool) ([]Result, error)
	fail     func(item Item, code int16, message *string) Result
}

type resourceKey struct {
	kind kmsg.ConfigResourceType
	name string
}

func topicKey(name string) resourceKey { return resourceKey{kmsg.ConfigResourceTypeTopic, name} }

func (g guard[Item, Result]) run(s *session, items []Item) ([]Result, error) {
	policies := s.policies.Current().Guardrails
	if len(policies) == 0 {
		return g.send(items, false)
	}
	situation := s.situation()
	if policies.GuardsTopics() {
		var err error
		if situation.Defaults, err = topicconfig.ReadDefaults(s.ctx, s.client); err != nil {
			s.logs.guardrail.Warn("requests that rely on a guarded default are refused", "error", err)
		}
	}
	mentions := map[resourceKey]int{}
	for _, item := range items {
		mentions[g.identify(item)]++
	}

	var results []Result
	var allowed, blocked []Item
	refusals := map[resourceKey]string{}
	for _, item := range items {
		key := g.identify(item)
		if mentions[key] > 1 {
			// As a broker would. Splitting the batch could hide one of the two from it.
			results = append(results, g.fail(item, kerr.InvalidRequest.Code, new("The request names this resource twice")))
			continue
		}
		request, err := g.describe(item)
		if code, answered := errors.AsType[*kerr.Error](err); answered {
			results = append(results, g.fail(item, code.Code, nil))
			continue
		} else if err != nil {
			return nil, err
		}

		verdict := policies.Judge(situation, request)
		s.audit(slog.LevelInfo, g.api, request, verdict)
		if verdict.Blocked() {
			blocked, refusals[key] = append(blocked, item), verdict.Refusal()
			continue
		}
		overrides := verdict.Overrides()
		for _, setting := range slices.Sorted(maps.Keys(overrides)) {
			g.override(&item, setting, overrides[setting])
		}
		allowed = append(allowed, item)
	}

	refused, err := g.refuse(blocked, refusals)
	if err != nil || len(allowed) == 0 {
		return append(results, refused...), err
	}
	answered, err := g.send(allowed, false)
	return slices.Concat(results, refused, answered), err
}

// refuse first asks the broker, in a dry run, whether the client could have
// acted at all. If not, it gets the broker's answer and learns nothing of the rules.
func (g guard[Item, Result]) refuse(items []Item, refusals map[resourceKey]string) ([]Result, error) {
	if len(items) == 0 {
		return nil, nil
	}
	dryRun, err := g.send(items, true)
	if err != nil {
		return nil, err
	}
	brokerFirst := map[resourceKey]Result{}
	for _, result := range dryRun {
		switch key, code := g.outcome(result); code {
		case kerr.TopicAuthorizationFailed.Code, kerr.ClusterAuthorizationFailed.Code, kerr.GroupAuthorizationFailed.Code, kerr.TopicAlreadyExists.Code:
			brokerFirst[key] = result
		}
	}
	results := make([]Result, len(items))
	for i, item := range items {
		result, answered := brokerFirst[g.identify(item)]
		if !answered {
			result = g.fail(item, kerr.PolicyViolation.Code, new(refusals[g.identify(item)]))
		}
		results[i] = result
	}
	return results, nil
}

// audit logs each violation with who caused it.
func (s *session) audit(level slog.Level, api kmsg.Key, request guardrail.Request, verdict guardrail.Verdict) {
	for _, violation := range verdict {
		s.logs.guardrail.Log(s.ctx, level, "guardrail violated",
			"policy", violation.Policy, "action", violation.Action, "violation", violation.Message, "override", violation.Replacement,
			"request", api.Name(), "resource", request.Subject(), "principal", s.principal, "from", s.socket.RemoteAddr().String())
	}
}
