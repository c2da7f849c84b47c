package guardrail

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"

	"sluice.local/terraform-provider-sluice/internal/problem"
)

const (
	maxRuleLength        = 1000
	maxDescriptionLength = 255
	maxRuleCost          = 100_000
)

// RequestPolicy is a list of CEL rules on Kafka requests.
type RequestPolicy struct {
	Rules []Rule `json:"rules"`
}

// Rule describes a valid request; its action runs when it is not true.
type Rule struct {
	Request     string `json:"request"`
	Description string `json:"description"`
	Rule        string `json:"rule"`
	Action      string `json:"action"` // reject or passthrough
}

type rule struct {
	description string
	action      Action
	program     cel.Program
}

// holds is false for a rule that cannot be evaluated.
func (r rule) holds(scope cel.Activation) bool {
	if r.program == nil {
		return false
	}
	result, _, err := r.program.Eval(scope)
	return err == nil && result == types.True
}

// Unreadable stands in for a policy whose content is not known. It refuses every
// change to topics, which can wait, and lets records flow, which cannot.
func Unreadable(name string) *Policy {
	never := []rule{{description: fmt.Sprintf("The policy %q is unreadable, and must be repaired first", name), action: Block}}
	return &Policy{name: name, rules: map[string][]rule{
		createTopics.name: never, createPartitions.name: never, alterConfigs.name: never, incrementalAlterConfigs.name: never,
	}}
}

// Compile type-checks the rules.
func (p RequestPolicy) Compile(name string) (*Policy, error) {
	if len(p.Rules) == 0 {
		return nil, problem.At("rules", "the policy has no rule, so it would do nothing; add one")
	}
	policy := &Policy{name: name, rules: map[string][]rule{}}
	var problems []error
	for i, r := range p.Rules {
		compiled, err := r.compile()
		problems = append(problems, problem.Under(fmt.Sprintf("rules[%d]", i), err))
		policy.rules[r.Request] = append(policy.rules[r.Request], compiled)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return policy, nil
}

func (r Rule) compile() (rule, error) {
	action, known := map[string]Action{"reject": Block, "passthrough": Info}[r.Action]
	switch {
	case !known:
		return rule{}, problem.At("action", "%q is not an action; use reject or passthrough", r.Action)
	case strings.TrimSpace(r.Description) == "" || len([]rune(r.Description)) > maxDescriptionLength:
		return rule{}, problem.At("description", "clients read this when they are refused; write 1 to %d characters", maxDescriptionLength)
	case len([]rune(r.Rule)) > maxRuleLength:
		return rule{}, problem.At("rule", "a rule has at most %d characters; split it in two", maxRuleLength)
	}

	i := slices.Index(RequestTypes(), r.Request)
	if i < 0 {
		return rule{}, problem.At("request", "rules on %q are not supported; use one of %s", r.Request, strings.Join(RequestTypes(), ", "))
	}
	env, err := requestTypes[i].environment()
	if err != nil {
		return rule{}, err
	}
	ast, issues := env.Compile(r.Rule)
	if issues.Err() != nil {
		return rule{}, problem.At("rule", "not a valid rule for %s:\n%s", r.Request, issues)
	}
	if !ast.OutputType().IsExactType(cel.BoolType) {
		return rule{}, problem.At("rule", "the rule gives a %s; it must give true or false", ast.OutputType())
	}
	program, err := env.Program(ast, cel.CostLimit(maxRuleCost), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return rule{}, problem.At("rule", "%v", err)
	}
	return rule{description: r.Description, action: action, program: program}, nil
}

// RequestTypes lists the requests that rules can be written for.
func RequestTypes() []string {
	names := make([]string, len(requestTypes))
	for i, t := range requestTypes {
		names[i] = t.typeName()
	}
	return names
}
