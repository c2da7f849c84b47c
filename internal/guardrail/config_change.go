package guardrail

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/topicconfig"
)

// configChange is what a request would do to topic settings, whichever API it
// uses. Limits judge the value that results, not the way there.
type configChange struct {
	resourceType kmsg.ConfigResourceType
	name         string
	defaults     topicconfig.Defaults
	outcomes     map[string]outcome // by topic key
}

type outcome struct {
	label string // the key as the request spells it
	value string
	// unknown says why the value cannot be told in advance, if it cannot.
	unknown   string
	inherited bool
	touched   bool // false for a default that a new topic merely starts with
}

func (c *configChange) set(key, value string) {
	c.record(outcome{label: key, value: value, touched: true})
}

func (c *configChange) edit(key string) {
	c.record(outcome{label: key, touched: true, unknown: "is limited, so it can only be set or deleted"})
}

func (c *configChange) inherit(key string) { c.record(c.byDefault(key)) }

func (c *configChange) reset(key string) {
	o := c.byDefault(key)
	o.touched = true
	c.record(o)
}

func (c *configChange) byDefault(key string) outcome {
	value, known := c.defaults.Configs[key]
	if !known || c.onBroker() {
		return outcome{label: key, unknown: "is limited and its default cannot be read, so it must be given a value"}
	}
	return outcome{label: key, value: value, inherited: true}
}

func (c *configChange) record(o outcome) {
	key, concernsTopics := o.label, c.resourceType == kmsg.ConfigResourceTypeTopic
	if c.onBroker() {
		key, concernsTopics = topicconfig.ForBrokerKey(o.label)
	}
	if !concernsTopics {
		return
	}
	if c.outcomes == nil {
		c.outcomes = map[string]outcome{}
	}
	c.outcomes[key] = o
}

func (c *configChange) onBroker() bool { return c.resourceType == kmsg.ConfigResourceTypeBroker }

// covers is true for every broker default, since any topic may inherit it.
func (p *Policy) covers(c configChange) bool {
	return p.topics != nil && (c.onBroker() || p.topics.MatchString(c.name))
}

// judgeLimits applies the overrides and then judges what they leave, so that
// one policy's override cannot carry a value past another's limit.
func (s Set) judgeLimits(change configChange) Verdict {
	policies := slices.DeleteFunc(slices.Clone(s), func(p *Policy) bool { return !p.covers(change) })
	reserved := !change.onBroker() && kafka.IsReserved(change.name)

	var verdict Verdict
	for _, policy := range policies {
		for _, l := range policy.limits {
			o, changed := change.outcomes[l.key]
			// A broker's default is never overridden: that would reach the topics outside the policy too.
			if !changed || l.action != Override || o.unknown != "" || reserved || change.onBroker() {
				continue
			}
			if message := o.breach(l); message != "" {
				verdict = append(verdict, Violation{policy.name, Override, message, o.label, l.replacement})
				o.value, o.inherited = l.replacement, false
				change.outcomes[l.key] = o
			}
		}
	}

	for _, policy := range policies {
		for _, l := range policy.limits {
			o, changed := change.outcomes[l.key]
			if !changed || l.action == Override && reserved {
				continue
			}
			if message := o.breach(l); message != "" {
				action := Block
				if l.action == Info {
					action = Info
				}
				verdict = append(verdict, Violation{Policy: policy.name, Action: action, Message: message, Key: o.label})
			}
		}
		for _, key := range policy.blacklist.Values {
			if o := change.outcomes[key]; o.touched {
				verdict = append(verdict, Violation{Policy: policy.name, Action: policy.blacklist.Action, Message: o.label + " must not be changed", Key: o.label})
			}
		}
	}
	return verdict
}

func (o outcome) breach(l limit) string {
	if o.unknown != "" {
		return fmt.Sprintf("%s %s", o.label, o.unknown)
	}
	message := l.breach(o.label, o.value)
	if message != "" && o.inherited {
		message += " (the value is the broker's default)"
	}
	return message
}
