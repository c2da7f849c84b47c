package topics

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/stream"
	"sluice.local/terraform-provider-sluice/resources"
)

var streamResource = resources.Resource[streamModel]{
	Name:   "stream",
	Schema: streamSchema,
	Plan:   planStream,
	Create: func(ctx context.Context, op *resources.Op, planned *streamModel) error {
		return applyStream(ctx, op, nil, planned)
	},
	Read:   readStream,
	Update: applyStream,
	Delete: func(ctx context.Context, op *resources.Op, state *streamModel) error {
		return applyStream(ctx, op, state, nil)
	},
	CheckDelete: checkDeleteStream,
}

func planStream(ctx context.Context, op *resources.Op, change resources.Change[streamModel]) error {
	prior, planned := change.Prior, change.Planned
	if planned == nil {
		return nil
	}
	named := resources.Known(ctx, planned.Tenant, planned.DataIntegrator, planned.Qualifier)
	if prior != nil && (!named || prior.name() != planned.name()) {
		return nil // a replacement, which is planned again as a creation
	}
	if err := errors.Join(planned.planSize(ctx, op), planned.checkConfig()); err != nil {
		return err
	}
	factor, err := planned.wantedFactor(ctx, op)
	if err != nil {
		return err
	}
	if prior != nil && factor.IsNull() {
		planned.ReplicationFactor = prior.ReplicationFactor
	}
	planned.Uniform = types.BoolValue(true)
	if !named {
		return nil
	}
	if err := planned.name().Check(); err != nil {
		return err
	}
	planned.ID = types.StringValue(planned.name().ID())
	if planned.Validation.IsUnknown() {
		return nil
	}
	planned.planTopics(prior)
	if err := claim(ctx, op, slices.Sorted(maps.Values(texts(planned.Topics)))...); err != nil {
		return err
	}
	inputs := []attr.Value{planned.Partitions, factor, planned.Config, planned.CleanupPolicy, planned.AllowDataExpiry}
	for _, number := range planned.numbers() {
		inputs = append(inputs, *number)
	}
	if change.Unchanged && planned.computesSame(prior) || !resources.Known(ctx, inputs...) {
		return nil
	}
	goal, err := streamGoal(ctx, op, prior, planned)
	if err != nil {
		return err
	}
	return reconciler{op, planned.ID.ValueString()}.plan(ctx, goal)
}

// computesSame compares what Terraform cannot, since only the plan fills it in.
func (m *streamModel) computesSame(prior *streamModel) bool {
	return m.Partitions.Equal(prior.Partitions) && m.RetentionBytes.Equal(prior.RetentionBytes) &&
		m.TopicIDs.Equal(prior.TopicIDs) && m.Uniform.Equal(prior.Uniform)
}

// planSize derives from the peak load what is not configured.
func (m *streamModel) planSize(ctx context.Context, op *resources.Op) error {
	derivedBytes := types.Int64Null()
	switch {
	case m.PeakLoadGB.IsUnknown():
		derivedBytes = types.Int64Unknown()
	case !m.PeakLoadGB.IsNull():
		size, err := stream.SizeFor(m.PeakLoadGB.ValueFloat64())
		if err != nil {
			return problem.Under("peak_load_gb", err)
		}
		m.Partitions, derivedBytes = types.Int32Value(size.Partitions), types.Int64Value(size.RetentionBytes)
	}
	err := op.Configured(ctx, "retention_bytes", &m.RetentionBytes)
	if m.RetentionBytes.IsNull() {
		m.RetentionBytes = derivedBytes
	}
	return err
}

func (m *streamModel) checkConfig() error {
	problems := []error{checkConfig(m.Config)}
	declared := m.Config.Elements()
	for _, key := range attributeKeys {
		if value, twice := declared[key]; twice && !value.IsNull() {
			problems = append(problems, problem.At(configPath(key), "set this with the attribute %s", strings.ReplaceAll(key, ".", "_")))
		}
	}
	return errors.Join(problems...)
}

// planTopics keeps the ids of the topics that stay; a new topic's is unknown.
func (m *streamModel) planTopics(prior *streamModel) {
	ids := map[string]attr.Value{}
	for _, suffix := range m.suffixes() {
		ids[suffix] = types.StringUnknown()
		if prior != nil {
			ids[suffix] = cmp.Or(prior.TopicIDs.Elements()[suffix], ids[suffix])
		}
	}
	m.Topics, m.TopicIDs = textMap(topicNames(m.name(), m.suffixes())), types.MapValueMust(types.StringType, ids)
}

func applyStream(ctx context.Context, op *resources.Op, prior, planned *streamModel) error {
	goal, err := streamGoal(ctx, op, prior, planned)
	if err != nil {
		return err
	}
	created, err := reconciler{op, cmp.Or(prior, planned).ID.ValueString()}.apply(ctx, goal)
	if err != nil || planned == nil {
		return err
	}
	ids := texts(planned.TopicIDs)
	for _, suffix := range planned.suffixes() {
		if made, isNew := created[planned.name().Topic(suffix)]; isNew {
			ids[suffix] = made.ID.String()
			planned.recordFactor(made)
		}
	}
	planned.TopicIDs = textMap(ids)
	return nil
}

func checkDeleteStream(ctx context.Context, op *resources.Op, state *streamModel) error {
	goal, err := streamGoal(ctx, op, state, nil)
	if err != nil {
		return err
	}
	return reconciler{op, state.ID.ValueString()}.plan(ctx, goal)
}
