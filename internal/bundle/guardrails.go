package bundle

import (
	"fmt"

	"sluice.local/terraform-provider-sluice/internal/guardrail"
)

// Guardrail is a spec that compiles to a policy.
type Guardrail interface {
	Spec
	Compile(name string) (*guardrail.Policy, error)
}

// TopicPolicy is a guardrail on topic settings.
type TopicPolicy struct {
	standalone
	guardrail.TopicPolicy
}

// Kind is topic_policy.
func (TopicPolicy) Kind() Kind { return "topic_policy" }

func (TopicPolicy) validate(name string) error   { return CheckName(name) }
func (p TopicPolicy) compiles(name string) error { return errorOf(p.Compile(name)) }
func (p TopicPolicy) admit(write) (Spec, error)  { return p, nil }

// RequestPolicy is a guardrail of CEL rules.
type RequestPolicy struct {
	standalone
	guardrail.RequestPolicy
}

// Kind is request_policy.
func (RequestPolicy) Kind() Kind { return "request_policy" }

func (RequestPolicy) validate(name string) error   { return CheckName(name) }
func (p RequestPolicy) compiles(name string) error { return errorOf(p.Compile(name)) }
func (p RequestPolicy) admit(write) (Spec, error)  { return p, nil }

func errorOf(_ *guardrail.Policy, err error) error { return err }

// CompileGuardrail returns the entry's policy, or nil if it is of another kind.
// An entry of a kind that this release does not know may be a guardrail, so it is an error.
func (e *Entry) CompileGuardrail() (*guardrail.Policy, error) {
	if _, known := decoders[e.Kind]; known && e.Kind != (TopicPolicy{}).Kind() && e.Kind != (RequestPolicy{}).Kind() {
		return nil, nil
	}
	err := e.Unreadable
	var policy *guardrail.Policy
	if spec, ok := e.Spec.(Guardrail); ok {
		policy, err = spec.Compile(e.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is unreadable; apply the configuration that declares it, with this release or an older one: %w", e.Key, err)
	}
	return policy, nil
}
