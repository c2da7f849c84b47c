package access

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/stream"
)

// A name cannot hold the "." that ends its prefix, so clinic-1 gets nothing of
// clinic-10's. Nor can it begin like a reserved name or an application's.
var credentialPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// CheckCredentialName refuses a name whose prefix could cover another's.
func CheckCredentialName(name string) error {
	if !credentialPattern.MatchString(name) {
		return fmt.Errorf("%q is not a credential's name: use up to 64 lowercase ASCII letters, digits, '-' and '_', beginning with a letter or digit", name)
	}
	return nil
}

// Policy is all that one credential may do, as it is declared.
type Policy struct {
	Credential string
	// DataIntegrator and DataConsumer hold the ids of streams.
	DataIntegrator, DataConsumer []string
	Gateway                      *Gateway
	Grants                       []Grant
}

// Gateway is the preset for the gateway's own account.
type Gateway struct {
	BundleTopic string // empty if the bundle is a file
	// Topics are those of the consume sources, and ProduceTopics those of the produce sources.
	Topics, ProduceTopics []string
}

// Expand checks the policy, and returns the grants that it comes to.
func (p Policy) Expand() ([]Grant, error) {
	problems := []error{problem.Under("credential", CheckCredentialName(p.Credential))}
	grants := slices.Clone(p.Grants)
	for _, g := range p.Grants {
		problems = append(problems, problem.Under("grants", g.Check()))
	}
	addStreams := func(attribute string, ids []string, preset func(string, stream.Name) []Grant) {
		for _, id := range ids {
			name, err := stream.ParseID(id)
			problems = append(problems, problem.Under(attribute, err))
			grants = append(grants, preset(p.Credential, name)...)
		}
	}
	addStreams("data_integrator", p.DataIntegrator, integrator)
	addStreams("data_consumer", p.DataConsumer, consumer)
	if p.Gateway != nil {
		for _, topic := range p.Gateway.Topics {
			problems = append(problems, problem.Under("gateway.topics", kafka.CheckTopicName(topic)))
		}
		for _, topic := range p.Gateway.ProduceTopics {
			problems = append(problems, problem.Under("gateway.produce_topics", kafka.CheckTopicName(topic)))
		}
		grants = append(grants, p.Gateway.grants()...)
	}
	if len(grants) == 0 {
		problems = append(problems, errors.New("the policy grants nothing; fill in data_integrator, data_consumer, gateway or grants, or remove the policy"))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return grants, nil
}

func onTopic(name string, role Role) Grant { return Grant{Target{Resource: Topic, Name: name}, role} }

// under grants the names that begin with "<owner>.".
func under(resource Resource, owner string, role Role) Grant {
	return Grant{Target{Resource: resource, Pattern: owner + ".*"}, role}
}

func consumer(credential string, s stream.Name) []Grant {
	return []Grant{onTopic(s.Topic(stream.In), Reader), onTopic(s.Topic(stream.Notification), Reader), under(Group, credential, Reader)}
}

func integrator(credential string, s stream.Name) []Grant {
	return append(consumer(credential, s), onTopic(s.Topic(stream.In), Writer), under(TransactionalID, credential, Writer))
}

// grants includes the cluster, whose topic defaults the guardrails judge.
func (g Gateway) grants() []Grant {
	grants := []Grant{under(Group, kafka.ReservedPrefix, Reader), {Target{Resource: cluster}, Reader}}
	if g.BundleTopic != "" {
		grants = append(grants, onTopic(g.BundleTopic, Reader))
	}
	for _, topic := range g.Topics {
		grants = append(grants, onTopic(topic, Reader))
	}
	for _, topic := range g.ProduceTopics {
		grants = append(grants, onTopic(topic, Writer), subscribersTransactions)
	}
	return grants
}

var subscribersTransactions = Grant{Target{Resource: TransactionalID, Pattern: kafka.SubscriberPrefix + "*"}, Writer}

// Infer returns a policy that comes to the held grants, using presets where
// they fit. It leaves out what no policy can declare, which then shows as drift.
func Infer(credential, bundleTopic string, held []Grant) Policy {
	policy := Policy{Credential: credential}
	all, rest := newGrantSet(held), newGrantSet(held)
	fits := func(preset []Grant) bool {
		if !all.hasAll(preset) {
			return false
		}
		maps.DeleteFunc(rest, func(g Grant, _ bool) bool { return slices.Contains(preset, g) })
		return true
	}

	for _, g := range all.sorted() {
		name, suffix, err := stream.ParseTopic(g.Name)
		switch {
		case err != nil || suffix != stream.In || g != onTopic(g.Name, Reader):
		case fits(integrator(credential, name)):
			policy.DataIntegrator = append(policy.DataIntegrator, name.ID())
		case fits(consumer(credential, name)):
			policy.DataConsumer = append(policy.DataConsumer, name.ID())
		}
	}
	if gateway := (Gateway{BundleTopic: bundleTopic}); fits(gateway.grants()) {
		policy.Gateway = &gateway
	}
	for _, g := range rest.sorted() {
		switch {
		case g.Check() != nil:
		case policy.Gateway != nil && all[subscribersTransactions] && g == onTopic(g.Name, Writer):
			policy.Gateway.ProduceTopics = append(policy.Gateway.ProduceTopics, g.Name)
		case g.Role != Manager && all[Grant{g.Target, Manager}]:
		case policy.Gateway != nil && g == onTopic(g.Name, Reader):
			policy.Gateway.Topics = append(policy.Gateway.Topics, g.Name)
		default:
			policy.Grants = append(policy.Grants, g)
		}
	}
	return policy
}

func (s grantSet) sorted() []Grant {
	return slices.SortedFunc(maps.Keys(s), func(a, b Grant) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Pattern, b.Pattern), cmp.Compare(a.Role, b.Role))
	})
}
