package topic

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/internal/topicconfig"
)

// Goal is what the owner of some topics wants them to become. An owned topic
// without a spec is deleted, and a spec without an owned topic is created.
type Goal struct {
	Owned Owned
	// OwnedKeys is the settings declared so far. One that a spec omits returns to its default.
	OwnedKeys []string
	Specs     []Spec

	// ForceDestroy lets a topic be deleted with its records, and AllowExpiry lets settings erase them.
	ForceDestroy, AllowExpiry bool
}

// Changes is the way from the topics as they are to a Goal.
type Changes struct {
	Create []Spec
	Alter  []Alteration
	Delete []*Topic
}

// Alteration changes a topic in place. What is zero stays as it is.
type Alteration struct {
	Topic             *Topic
	Partitions        int32
	ReplicationFactor int16
	Set               map[string]string
	Reset             []string
}

func (c Alteration) name() string     { return c.Topic.Name }
func (c Alteration) configures() bool { return len(c.Set)+len(c.Reset) > 0 }
func (c Alteration) grows() bool      { return c.Partitions > 0 }
func (c Alteration) moves() bool      { return c.ReplicationFactor > 0 }

func (c Changes) alterations(wanted func(Alteration) bool) []Alteration {
	return slices.DeleteFunc(slices.Clone(c.Alter), func(one Alteration) bool { return !wanted(one) })
}

// changesFrom compares the goal with the owned topics that exist.
func (g Goal) changesFrom(live map[string]*Topic) (Changes, error) {
	var changes Changes
	var failures []error
	for _, spec := range g.Specs {
		_, owned := g.Owned[spec.Name]
		switch t := live[spec.Name]; {
		case !owned:
			if spec.ReplicationFactor == 0 {
				// A newcomer is as durable as its siblings.
				spec.ReplicationFactor = ReplicationFactor(slices.Collect(maps.Values(live))...)
			}
			changes.Create = append(changes.Create, spec)
		case t == nil:
			failures = append(failures, fmt.Errorf("topic %q has been deleted since the last refresh; plan again, with a refresh, to create it", spec.Name))
		default:
			change, err := alter(t, spec, g.OwnedKeys)
			failures = append(failures, err)
			if change.configures() || change.grows() || change.moves() {
				changes.Alter = append(changes.Alter, change)
			}
		}
	}
	for _, name := range g.Owned.names() {
		if live[name] != nil && !slices.ContainsFunc(g.Specs, func(s Spec) bool { return s.Name == name }) {
			changes.Delete = append(changes.Delete, live[name])
		}
	}
	return changes, errors.Join(failures...)
}

func alter(t *Topic, spec Spec, ownedKeys []string) (Alteration, error) {
	change := Alteration{Topic: t, Set: map[string]string{}}
	switch has := int32(len(t.Partitions)); {
	case spec.Partitions > has:
		change.Partitions = spec.Partitions
	case spec.Partitions < has && !spec.MorePartitionsAllowed:
		return change, fmt.Errorf("topic %q has %d partitions, and Kafka cannot reduce them to %d. Ask for %[2]d or more, or move to a topic of another name", t.Name, has, spec.Partitions)
	}
	if spec.ReplicationFactor != ReplicationFactor(t) {
		change.ReplicationFactor = spec.ReplicationFactor
	}
	for key, value := range spec.Config {
		if !t.overrides(key, value) {
			change.Set[key] = value
		}
	}
	for _, key := range ownedKeys {
		_, declared := spec.Config[key]
		if _, isSet := t.Overrides[key]; isSet && !declared {
			change.Reset = append(change.Reset, key)
		}
	}
	return change, nil
}

func (t *Topic) overrides(key, value string) bool {
	current, isSet := t.Overrides[key]
	return isSet && topicconfig.Same(key, current, value)
}

// operations is the alteration's settings as IncrementalAlterConfigs takes them.
func (c Alteration) operations() []kmsg.IncrementalAlterConfigsRequestResourceConfig {
	var operations []kmsg.IncrementalAlterConfigsRequestResourceConfig
	for _, key := range slices.Sorted(maps.Keys(c.Set)) {
		operations = append(operations, kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: key, Op: kmsg.IncrementalAlterConfigOpSet, Value: new(c.Set[key])})
	}
	for _, key := range c.Reset {
		operations = append(operations, kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: key, Op: kmsg.IncrementalAlterConfigOpDelete})
	}
	return operations
}

// wireFactor is the replication factor as CreateTopics takes it.
func (s Spec) wireFactor() int16 {
	if s.ReplicationFactor == 0 {
		return -1
	}
	return s.ReplicationFactor
}

// Requests returns what applying the changes would send, for guardrails to judge.
func (c Changes) Requests() []guardrail.Request {
	var requests []guardrail.Request
	for _, spec := range c.Create {
		requests = append(requests, guardrail.CreateTopic{Name: spec.Name, Partitions: spec.Partitions, ReplicationFactor: spec.wireFactor(), Configs: spec.Config})
	}
	for _, change := range c.Alter {
		if change.grows() {
			requests = append(requests, guardrail.CreatePartitions{Name: change.name(), Count: change.Partitions})
		}
		if change.configures() {
			requests = append(requests, guardrail.IncrementalAlterConfigs{Type: kmsg.ConfigResourceTypeTopic, Name: change.name(), Configs: change.operations()})
		}
	}
	return requests
}
