package guardrail

import (
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/topicconfig"
)

// Request is one item of a Kafka request. Each kind is declared below with the
// variables that its rules see.
type Request interface {
	// Subject names what the item acts on, for logs and messages.
	Subject() string
	judge(Set, *Situation) Verdict
}

var requestTypes = []declaration{createTopics, createPartitions, alterConfigs, incrementalAlterConfigs, produce}

var stringMap = cel.MapType(cel.StringType, cel.StringType)

// CreateTopic is one topic of a CreateTopics request.
type CreateTopic struct {
	Name string
	// Partitions and ReplicationFactor are -1 for the broker's default.
	Partitions        int32
	ReplicationFactor int16
	Assignments       []kmsg.CreateTopicsRequestTopicReplicaAssignment
	Configs           map[string]string
}

var createTopics = requestType[CreateTopic]{"create_topics", variables[CreateTopic]{
	"context.topic.name":               text(func(r CreateTopic) string { return r.Name }),
	"context.topic.num_partitions":     count(func(r CreateTopic) int { return int(r.Partitions) }),
	"context.topic.replication_factor": count(func(r CreateTopic) int { return int(r.ReplicationFactor) }),
	"context.topic.configs":            {stringMap, func(r CreateTopic) ref.Val { return textMap(r.Configs) }},
	"context.topic.assignments":        {cel.ListType(cel.MapType(cel.StringType, cel.DynType)), assignments},
}}

// Subject is the topic.
func (r CreateTopic) Subject() string { return r.Name }

// Sized returns the topic with the counts that it would really get, where they are known.
func (r CreateTopic) Sized(defaults topicconfig.Defaults) CreateTopic {
	if len(r.Assignments) > 0 {
		r.Partitions, r.ReplicationFactor = int32(len(r.Assignments)), int16(len(r.Assignments[0].Replicas))
	}
	if r.Partitions == -1 && defaults.Partitions > 0 {
		r.Partitions = defaults.Partitions
	}
	if r.ReplicationFactor == -1 && defaults.ReplicationFactor > 0 {
		r.ReplicationFactor = defaults.ReplicationFactor
	}
	return r
}

func (r CreateTopic) judge(set Set, situation *Situation) Verdict {
	change := configChange{resourceType: kmsg.ConfigResourceTypeTopic, name: r.Name, defaults: situation.Defaults}
	for _, key := range topicconfig.Keys() {
		if value, given := r.Configs[key]; given {
			change.set(key, value)
		} else {
			change.inherit(key)
		}
	}
	return append(set.judgeLimits(change), createTopics.judgeRules(set, situation, r.Sized(situation.Defaults))...)
}

func assignments(r CreateTopic) ref.Val {
	items := make([]ref.Val, len(r.Assignments))
	for i, a := range r.Assignments {
		items[i] = types.NewRefValMap(types.DefaultTypeAdapter, map[ref.Val]ref.Val{
			types.String("partition_index"): types.Int(a.Partition),
			types.String("broker_ids"):      types.DefaultTypeAdapter.NativeToValue(a.Replicas),
		})
	}
	return types.NewRefValList(types.DefaultTypeAdapter, items)
}

// CreatePartitions is one topic of a CreatePartitions request.
type CreatePartitions struct {
	Name  string
	Count int32 // the new total
}

var createPartitions = requestType[CreatePartitions]{"create_partitions", variables[CreatePartitions]{
	"context.topic.name":  text(func(r CreatePartitions) string { return r.Name }),
	"context.topic.count": integer(func(r CreatePartitions) int { return int(r.Count) }),
}}

// Subject is the topic.
func (r CreatePartitions) Subject() string { return r.Name }

func (r CreatePartitions) judge(set Set, situation *Situation) Verdict {
	return createPartitions.judgeRules(set, situation, r)
}

// AlterConfigs is one resource of an AlterConfigs request, which replaces all of its settings.
type AlterConfigs struct {
	Type    kmsg.ConfigResourceType
	Name    string
	Configs map[string]string
	// Current is what is set on the resource now; a key that Configs omits returns to its default.
	Current map[string]string
}

var alterConfigs = requestType[AlterConfigs]{"alter_configs", variables[AlterConfigs]{
	"context.resource.type":    text(func(r AlterConfigs) string { return r.Type.String() }),
	"context.resource.name":    text(func(r AlterConfigs) string { return r.Name }),
	"context.resource.configs": {stringMap, func(r AlterConfigs) ref.Val { return textMap(r.Configs) }},
}}

// Subject is the resource.
func (r AlterConfigs) Subject() string { return r.Name }

func (r AlterConfigs) judge(set Set, situation *Situation) Verdict {
	change := configChange{resourceType: r.Type, name: r.Name, defaults: situation.Defaults}
	for key, value := range r.Configs {
		if current, isSet := r.Current[key]; !isSet || !topicconfig.Same(key, current, value) {
			change.set(key, value)
		}
	}
	for key := range r.Current {
		if _, kept := r.Configs[key]; !kept {
			change.reset(key)
		}
	}
	return append(set.judgeLimits(change), alterConfigs.judgeRules(set, situation, r)...)
}

// IncrementalAlterConfigs is one resource of an IncrementalAlterConfigs request.
type IncrementalAlterConfigs struct {
	Type    kmsg.ConfigResourceType
	Name    string
	Configs []kmsg.IncrementalAlterConfigsRequestResourceConfig
}

type configOperation struct {
	resource IncrementalAlterConfigs
	kmsg.IncrementalAlterConfigsRequestResourceConfig
}

var incrementalAlterConfigs = requestType[configOperation]{"incremental_alter_configs", variables[configOperation]{
	"context.resource.type":    text(func(o configOperation) string { return o.resource.Type.String() }),
	"context.resource.name":    text(func(o configOperation) string { return o.resource.Name }),
	"context.config.name":      text(func(o configOperation) string { return o.Name }),
	"context.config.operation": text(func(o configOperation) string { return o.Op.String() }),
	"context.config.value": text(func(o configOperation) string {
		if o.Value == nil || o.Op == kmsg.IncrementalAlterConfigOpDelete {
			return ""
		}
		return *o.Value
	}),
}}

// Subject is the resource.
func (r IncrementalAlterConfigs) Subject() string { return r.Name }

func (r IncrementalAlterConfigs) judge(set Set, situation *Situation) Verdict {
	change := configChange{resourceType: r.Type, name: r.Name, defaults: situation.Defaults}
	var byRules Verdict
	for _, config := range r.Configs {
		switch {
		case config.Op == kmsg.IncrementalAlterConfigOpSet && config.Value != nil:
			change.set(config.Name, *config.Value)
		case config.Op == kmsg.IncrementalAlterConfigOpDelete:
			change.reset(config.Name)
		default:
			change.edit(config.Name)
		}
		byRules = append(byRules, incrementalAlterConfigs.judgeRules(set, situation, configOperation{r, config})...)
	}
	return append(set.judgeLimits(change), byRules...)
}

// Produce is what a Produce request says before its records.
type Produce struct {
	TransactionalID string
	Acks            int16
	TimeoutMillis   int32
}

var produce = requestType[Produce]{"produce", variables[Produce]{
	"context.produce.acks":             integer(func(r Produce) int { return int(r.Acks) }),
	"context.produce.timeout_ms":       integer(func(r Produce) int { return int(r.TimeoutMillis) }),
	"context.produce.transactional_id": text(func(r Produce) string { return r.TransactionalID }),
}}

// Subject is empty: the rules do not see a request's topics.
func (Produce) Subject() string { return "" }

func (r Produce) judge(set Set, situation *Situation) Verdict {
	return produce.judgeRules(set, situation, r)
}
