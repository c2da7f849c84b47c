// Package guardrail judges Kafka requests against topic limits and CEL rules.
//
// It makes no connection. The gateway passes it the requests that clients
// send, and the provider the ones that an apply would send, so both reach the
// same verdict in the same words.
package guardrail

import (
	"regexp"
	"slices"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/topicconfig"
)

// Action is what a violation leads to.
type Action string

// The actions. A rule's reject is Block, and its passthrough is Info.
const (
	Block    Action = "BLOCK"
	Info     Action = "INFO"
	Override Action = "OVERRIDE"
)

// Policy is a compiled TopicPolicy or RequestPolicy.
type Policy struct {
	name      string
	topics    *regexp.Regexp // nil in a request policy
	limits    []limit
	blacklist Blacklist
	rules     map[string][]rule // by request type
}

// Name is the name that the policy was compiled under.
func (p *Policy) Name() string { return p.name }

// Set is the policies in force, in the order in which they run.
type Set []*Policy

// Situation is what a verdict depends on besides the request.
type Situation struct {
	// AuthType is anonymous, sasl_plain, sasl_scram_sha256, sasl_scram_sha512 or sasl_oauth_bearer.
	AuthType  string
	Principal string
	ClientID  string
	Defaults  topicconfig.Defaults
}

// AuthType is the name that rules know a SASL mechanism by.
func AuthType(mechanism string) string {
	switch mechanism {
	case "PLAIN":
		return "sasl_plain"
	case "SCRAM-SHA-256":
		return "sasl_scram_sha256"
	case "SCRAM-SHA-512":
		return "sasl_scram_sha512"
	case "OAUTHBEARER":
		return "sasl_oauth_bearer"
	}
	return "anonymous"
}

// Violation is one broken limit or rule.
type Violation struct {
	Policy  string
	Action  Action
	Message string
	// Key is the setting at fault, if a limit was broken, and Replacement its value under Override.
	Key, Replacement string
}

// Verdict is every violation of one request item.
type Verdict []Violation

// Judge returns the verdict on one request item.
func (s Set) Judge(situation Situation, request Request) Verdict {
	return request.judge(s, &situation)
}

// GuardsTopics reports whether any policy looks at the creation or change of
// topics. While one does, Metadata requests must not create topics behind its back.
func (s Set) GuardsTopics() bool {
	return slices.ContainsFunc(s, func(p *Policy) bool {
		return p.topics != nil || len(p.rules[createTopics.name]) > 0
	})
}

// Blocked reports whether the item must be refused.
func (v Verdict) Blocked() bool {
	return slices.ContainsFunc(v, func(one Violation) bool { return one.Action == Block })
}

// Refusal is the error text for a blocked item.
func (v Verdict) Refusal() string {
	sentences := []string{"Request parameters do not satisfy the configured policy"}
	for _, one := range v {
		if one.Action == Block && !slices.Contains(sentences, one.Message) {
			sentences = append(sentences, one.Message)
		}
	}
	return strings.Join(sentences, ". ")
}

// Overrides returns the values to send in place of those asked for.
func (v Verdict) Overrides() map[string]string {
	values := map[string]string{}
	for _, one := range v {
		if one.Action == Override {
			values[one.Key] = one.Replacement
		}
	}
	return values
}
