package topics

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/stream"
	"sluice.local/terraform-provider-sluice/internal/topic"
	"sluice.local/terraform-provider-sluice/resources"
)

// readStream leaves a deleted topic out of topic_ids, so that the next plan creates it alone.
func readStream(ctx context.Context, op *resources.Op, state *streamModel) (bool, error) {
	if state.Tenant.IsNull() {
		if found, err := importStream(ctx, op, state); !found {
			return false, err
		}
	}
	goal, err := streamGoal(ctx, op, state, nil)
	if err != nil {
		return false, err
	}
	found, err := reconciler{op, state.ID.ValueString()}.refresh(ctx, goal.Owned)
	if err != nil || len(found) == 0 {
		return false, err
	}
	topics := state.recordTopics(found)
	partitionsAgree := state.refreshPartitions(found)
	state.Uniform = types.BoolValue(partitionsAgree && topic.Agree(topics, goal.OwnedKeys))
	state.refresh(topics...)
	declared := state.settings()
	return true, state.recordSettings(func(key string) (string, bool) {
		recorded, owned := declared[key]
		value, isSet := topic.Setting(topics, key, recorded)
		// A required attribute cannot be null, so it shows the default that applies.
		return value, owned && isSet || key == retentionMsKey && value != ""
	})
}

// recordTopics notes the ids of the topics found, and returns them with "in" first.
func (m *streamModel) recordTopics(found map[string]*topic.Topic) []*topic.Topic {
	var topics []*topic.Topic
	ids := map[string]string{}
	for _, suffix := range m.suffixes() {
		if t := found[m.name().Topic(suffix)]; t != nil {
			topics, ids[suffix] = append(topics, t), t.ID.String()
		}
	}
	m.Topics, m.TopicIDs = textMap(topicNames(m.name(), m.suffixes())), textMap(ids)
	return topics
}

// refreshPartitions records the larger count of "in" and "out", which is the least that can be configured.
func (m *streamModel) refreshPartitions(found map[string]*topic.Topic) (agree bool) {
	var counts []int32
	for _, suffix := range m.suffixes() {
		if t := found[m.name().Topic(suffix)]; t != nil && stream.CarriesData(suffix) {
			counts = append(counts, int32(len(t.Partitions)))
		}
	}
	if len(counts) > 0 {
		m.Partitions = types.Int32Value(slices.Max(counts))
	}
	return len(slices.Compact(counts)) <= 1
}

// recordSettings sets the attributes that stand for a Kafka setting.
func (m *streamModel) recordSettings(setting func(key string) (value string, declared bool)) error {
	for key, number := range m.numbers() {
		value, declared := setting(key)
		if *number = types.Int64Null(); !declared {
			continue
		}
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return fmt.Errorf("stream %s: the broker states %s as %q, which is not a number", m.ID, key, value)
		}
		*number = types.Int64Value(n)
	}
	m.CleanupPolicy = types.StringNull()
	if value, declared := setting(cleanupPolicyKey); declared {
		m.CleanupPolicy = types.StringValue(value)
	}
	return nil
}

// importStream takes whichever of the four topics exist, and the settings of the first.
func importStream(ctx context.Context, op *resources.Op, state *streamModel) (bool, error) {
	name, err := stream.ParseID(state.ID.ValueString())
	if err != nil {
		return false, err
	}
	names := topicNames(name, stream.Suffixes(true))
	found, err := reconciler{op, name.ID()}.lookup(ctx, slices.Sorted(maps.Values(names))...)
	if err != nil || len(found) == 0 {
		return false, err
	}
	state.Tenant, state.DataIntegrator = types.StringValue(name.Tenant), types.StringValue(name.Integrator)
	state.Qualifier = types.StringPointerValue(qualifierOf(name))
	state.Validation = types.BoolValue(found[names[stream.Out]] != nil || found[names[stream.Invalid]] != nil)
	first := state.recordTopics(found)[0]
	state.adopt(first, attributeKeys...)
	err = state.recordSettings(func(key string) (string, bool) {
		value, isSet := first.Overrides[key]
		return value, isSet
	})
	return err == nil, err
}

// qualifierOf is nil for a stream without one, as Terraform shows it.
func qualifierOf(name stream.Name) *string {
	if name.Qualifier == "" {
		return nil
	}
	return &name.Qualifier
}
