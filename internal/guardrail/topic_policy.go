package guardrail

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/topicconfig"
)

// TopicPolicy limits the settings of the topics whose whole name matches Topic.
type TopicPolicy struct {
	Topic     string           `json:"topic"`
	Configs   map[string]Limit `json:"configs,omitempty"`
	Blacklist *Blacklist       `json:"blacklist,omitzero"`
}

// Limit is a range, a set of values or one value. Action is Block unless set.
type Limit struct {
	Min           *int64   `json:"min,omitzero"`
	Max           *int64   `json:"max,omitzero"`
	Values        []string `json:"values,omitempty"`
	Value         *string  `json:"value,omitzero"`
	Action        Action   `json:"action,omitempty"`
	OverrideValue *string  `json:"override_value,omitzero"`
}

// Blacklist is the settings that no request may set or reset.
type Blacklist struct {
	Values []string `json:"values"`
	Action Action   `json:"action,omitempty"`
}

type limit struct {
	key         string
	min, max    *int64
	allowed     []string // in canonical form
	action      Action
	replacement string
}

// Compile checks that the policy can be met and does not contradict itself.
func (p TopicPolicy) Compile(name string) (*Policy, error) {
	// Compiled alone first, so that an unbalanced pattern cannot escape the anchors.
	if _, err := regexp.Compile(p.Topic); err != nil || p.Topic == "" {
		return nil, problem.At("topic", "%q is not a regular expression that matches a topic: %v", p.Topic, cmp.Or(err, errors.New("it is empty")))
	}
	topics, err := regexp.Compile(`^(?:` + p.Topic + `)$`)
	if err != nil {
		return nil, problem.At("topic", "%v", err)
	}
	if len(p.Configs) == 0 && p.Blacklist == nil {
		return nil, problem.At("configs", "the policy limits nothing; give it configs or a blacklist")
	}

	policy := &Policy{name: name, topics: topics}
	var problems []error
	for _, key := range slices.Sorted(maps.Keys(p.Configs)) {
		compiled, err := p.Configs[key].compile(key)
		problems = append(problems, problem.Under(fmt.Sprintf("configs[%q]", key), err))
		policy.limits = append(policy.limits, compiled)
	}
	if p.Blacklist != nil {
		policy.blacklist = Blacklist{Values: p.Blacklist.Values, Action: cmp.Or(p.Blacklist.Action, Block)}
		problems = append(problems, problem.Under("blacklist", policy.blacklist.check()))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return policy, nil
}

func (b Blacklist) check() error {
	if b.Action != Block && b.Action != Info {
		return problem.At("action", "%q is not an action for a blacklist; use BLOCK or INFO", b.Action)
	}
	if len(b.Values) == 0 {
		return problem.At("values", "the blacklist is empty; name a setting, or remove it")
	}
	var problems []error
	for _, key := range b.Values {
		problems = append(problems, problem.Under("values", checkKey(key)))
	}
	return errors.Join(problems...)
}

func checkKey(key string) error {
	if _, known := topicconfig.TypeOf(key); !known {
		return fmt.Errorf("%q is not a topic setting; Kafka has %s", key, strings.Join(topicconfig.Keys(), ", "))
	}
	return nil
}

func (l Limit) compile(key string) (limit, error) {
	if err := errors.Join(checkKey(key), l.checkShape(key)); err != nil {
		return limit{}, err
	}
	compiled := limit{key: key, min: l.Min, max: l.Max, action: cmp.Or(l.Action, Block)}
	allowed := l.Values
	if l.Value != nil {
		allowed = []string{*l.Value}
	}
	for _, value := range allowed {
		canonical, err := topicconfig.Canonical(key, value)
		if err != nil {
			return limit{}, err
		}
		compiled.allowed = append(compiled.allowed, canonical)
	}

	replacement := cmp.Or(l.OverrideValue, l.Value)
	switch {
	case compiled.action != Block && compiled.action != Info && compiled.action != Override:
		return limit{}, problem.At("action", "%q is not an action; use BLOCK, INFO or OVERRIDE", l.Action)
	case compiled.action != Override && l.OverrideValue != nil:
		return limit{}, problem.At("override_value", `it has no effect unless action = "OVERRIDE"; set that, or remove it`)
	case compiled.action != Override:
		return compiled, nil
	case replacement == nil:
		return limit{}, problem.At("action", "OVERRIDE needs an override_value to write")
	}
	if breach := compiled.breach(key, *replacement); breach != "" {
		return limit{}, problem.At("override_value", "the override breaks its own limit: %s", breach)
	}
	compiled.replacement = *replacement
	return compiled, nil
}

func (l Limit) checkShape(key string) error {
	ranged := l.Min != nil || l.Max != nil
	forms := 0
	for _, used := range []bool{ranged, len(l.Values) > 0, l.Value != nil} {
		if used {
			forms++
		}
	}
	valueType, known := topicconfig.TypeOf(key)
	switch {
	case forms != 1:
		return errors.New("give exactly one of: min and/or max, values, value")
	case ranged && known && valueType != topicconfig.Integer:
		return fmt.Errorf("min and max apply to whole numbers, which %s is not; use values", key)
	case l.Max != nil && topicconfig.Unlimited(key, *l.Max):
		return problem.At("max", "a negative %s means unlimited; for no upper bound, leave max out", key)
	case l.Min != nil && l.Max != nil && *l.Min > *l.Max:
		return problem.At("min", "min is greater than max, so no value can pass")
	}
	return nil
}

// breach says how a value breaks the limit, or nothing if it does not. The
// setting is called label, which differs from the key on a broker.
func (l limit) breach(label, value string) string {
	canonical, err := topicconfig.Canonical(l.key, value)
	if err != nil {
		return err.Error()
	}
	if l.allowed != nil {
		if slices.Contains(l.allowed, canonical) {
			return ""
		}
		return fmt.Sprintf("%s is '%s', must be '%s'", label, canonical, strings.Join(l.allowed, "' or '"))
	}

	n, _ := strconv.ParseInt(canonical, 10, 64) // Canonical has parsed it
	unlimited := topicconfig.Unlimited(l.key, n)
	switch {
	case l.max != nil && unlimited:
		return fmt.Sprintf("%s is '%d' (unlimited), must not be greater than '%d'", label, n, *l.max)
	case l.max != nil && n > *l.max:
		return fmt.Sprintf("%s is '%d', must not be greater than '%d'", label, n, *l.max)
	case l.min != nil && n < *l.min && !unlimited:
		return fmt.Sprintf("%s is '%d', must not be less than '%d'", label, n, *l.min)
	}
	return ""
}
