package guardrail

import (
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
)

// variable is a value that rules can read from an R.
type variable[R any] struct {
	celType *cel.Type
	read    func(R) ref.Val
}

type variables[R any] map[string]variable[R]

var situationVariables = variables[*Situation]{
	"context.auth.type":           text(func(s *Situation) string { return s.AuthType }),
	"context.auth.principal.name": text(func(s *Situation) string { return s.Principal }),
	"context.client.id":           text(func(s *Situation) string { return s.ClientID }),
}

func text[R any](read func(R) string) variable[R] {
	return variable[R]{cel.StringType, func(r R) ref.Val { return types.String(read(r)) }}
}

func integer[R any](read func(R) int) variable[R] {
	return variable[R]{cel.IntType, func(r R) ref.Val { return types.Int(read(r)) }}
}

// count is an integer whose -1 stands for a default that could not be read. A
// rule that needs it then fails, where -1 would pass every upper bound.
func count[R any](read func(R) int) variable[R] {
	return variable[R]{cel.IntType, func(r R) ref.Val {
		if n := read(r); n != -1 {
			return types.Int(n)
		}
		return types.NewErr("the broker's default is not known")
	}}
}

func textMap(values map[string]string) ref.Val {
	return types.NewStringStringMap(types.DefaultTypeAdapter, values)
}

func (vs variables[R]) declare() []cel.EnvOption {
	var options []cel.EnvOption
	for name, v := range vs {
		options = append(options, cel.Variable(name, v.celType))
	}
	return options
}

// requestType is a kind of request that rules can be written for.
type requestType[R any] struct {
	name      string
	variables variables[R]
}

// declaration is a requestType as the compiler sees it, whatever its R.
type declaration interface {
	typeName() string
	environment() (*cel.Env, error)
}

func (t requestType[R]) typeName() string { return t.name }

func (t requestType[R]) environment() (*cel.Env, error) {
	return cel.NewEnv(append(append(t.variables.declare(), situationVariables.declare()...), ext.Strings())...)
}

func (t requestType[R]) judgeRules(set Set, situation *Situation, item R) Verdict {
	var verdict Verdict
	scope := &scope[R]{t.variables, situation, item}
	for _, policy := range set {
		for _, rule := range policy.rules[t.name] {
			if !rule.holds(scope) {
				verdict = append(verdict, Violation{Policy: policy.name, Action: rule.action, Message: rule.description})
			}
		}
	}
	return verdict
}

// scope gives CEL the variables of one item, each only when a rule reads it.
type scope[R any] struct {
	variables variables[R]
	situation *Situation
	item      R
}

func (s *scope[R]) ResolveName(name string) (any, bool) {
	if v, ok := s.variables[name]; ok {
		return v.read(s.item), true
	}
	if v, ok := situationVariables[name]; ok {
		return v.read(s.situation), true
	}
	return nil, false
}

func (s *scope[R]) Parent() cel.Activation { return nil }
