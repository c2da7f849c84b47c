package topics

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-validators/int32validator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/topic"
	"sluice.local/terraform-provider-sluice/resources"
)

type topicModel struct {
	common
	Name    types.String `tfsdk:"name"`
	TopicID types.String `tfsdk:"topic_id"`
}

var topicResource = resources.Resource[topicModel]{
	Name: "topic",
	Schema: schema.Schema{
		Description: "One Kafka topic, for those outside the streams' naming convention.",
		Attributes: withCommon(map[string]schema.Attribute{
			"id":       schema.StringAttribute{Computed: true, Description: "The name."},
			"name":     resources.NamePart("The topic's name."),
			"topic_id": resources.Stable("Kafka's id of the topic. A topic of this name with another id is never changed or deleted."),
			"partitions": schema.Int32Attribute{
				Description: "Grows in place, and cannot shrink.",
				Required:    true,
				Validators:  []validator.Int32{int32validator.AtLeast(1)},
			},
		}),
	},
	Plan: planTopic,
	Create: func(ctx context.Context, op *resources.Op, planned *topicModel) error {
		return applyTopic(ctx, op, nil, planned)
	},
	Read:   readTopic,
	Update: applyTopic,
	Delete: func(ctx context.Context, op *resources.Op, state *topicModel) error {
		return applyTopic(ctx, op, state, nil)
	},
	CheckDelete: checkDeleteTopic,
}

// topicGoal leads from prior to planned, either of which may be nil.
func topicGoal(ctx context.Context, op *resources.Op, prior, planned *topicModel) (goal topic.Goal, err error) {
	if prior != nil {
		var id topic.ID
		id, err = topic.ParseID(prior.TopicID.ValueString())
		goal.Owned = topic.Owned{prior.Name.ValueString(): id}
		goal.OwnedKeys = slices.Sorted(maps.Keys(texts(prior.Config)))
		goal.ForceDestroy = prior.ForceDestroy.ValueBool()
	}
	if planned != nil {
		factor, factorErr := planned.wantedFactor(ctx, op)
		err = errors.Join(err, factorErr)
		goal.AllowExpiry = planned.AllowDataExpiry.ValueBool()
		goal.Specs = []topic.Spec{{
			Name:              planned.Name.ValueString(),
			Partitions:        planned.Partitions.ValueInt32(),
			ReplicationFactor: int16(factor.ValueInt32()),
			Config:            texts(planned.Config),
		}}
	}
	return goal, err
}

func planTopic(ctx context.Context, op *resources.Op, change resources.Change[topicModel]) error {
	prior, planned := change.Prior, change.Planned
	if planned == nil {
		return nil
	}
	planned.ID = planned.Name
	if prior != nil && !prior.Name.Equal(planned.Name) {
		return nil // a replacement, which is planned again as a creation
	}
	factor, err := planned.wantedFactor(ctx, op)
	if err != nil {
		return err
	}
	if prior != nil && factor.IsNull() {
		planned.ReplicationFactor = prior.ReplicationFactor
	}
	if err := checkConfig(planned.Config); err != nil || planned.Name.IsUnknown() {
		return err
	}
	name := planned.Name.ValueString()
	if err := errors.Join(kafka.CheckTopicName(name), claim(ctx, op, name)); err != nil {
		return problem.Under("name", err)
	}
	if change.Unchanged || !resources.Known(ctx, planned.Partitions, factor, planned.Config, planned.AllowDataExpiry) {
		return nil
	}
	goal, err := topicGoal(ctx, op, prior, planned)
	if err != nil {
		return err
	}
	return reconciler{op, name}.plan(ctx, goal)
}

func applyTopic(ctx context.Context, op *resources.Op, prior, planned *topicModel) error {
	goal, err := topicGoal(ctx, op, prior, planned)
	if err != nil {
		return err
	}
	name := cmp.Or(prior, planned).Name.ValueString()
	created, err := reconciler{op, name}.apply(ctx, goal)
	if made, isNew := created[name]; isNew {
		planned.TopicID = types.StringValue(made.ID.String())
		planned.recordFactor(made)
	}
	return err
}

func readTopic(ctx context.Context, op *resources.Op, state *topicModel) (bool, error) {
	name := state.ID.ValueString()
	if state.Name.IsNull() {
		if found, err := importTopic(ctx, op, state); !found {
			return false, err
		}
	}
	goal, err := topicGoal(ctx, op, state, nil)
	if err != nil {
		return false, err
	}
	found, err := reconciler{op, name}.refresh(ctx, goal.Owned)
	t := found[name]
	if err != nil || t == nil {
		return false, err
	}
	state.Partitions = types.Int32Value(int32(len(t.Partitions)))
	state.refresh(t)
	return true, nil
}

func importTopic(ctx context.Context, op *resources.Op, state *topicModel) (bool, error) {
	name := state.ID.ValueString()
	if err := kafka.CheckTopicName(name); err != nil {
		return false, err
	}
	found, err := reconciler{op, name}.lookup(ctx, name)
	t := found[name]
	if err != nil || t == nil {
		return false, err
	}
	state.Name, state.TopicID = state.ID, types.StringValue(t.ID.String())
	state.adopt(t)
	return true, nil
}

func checkDeleteTopic(ctx context.Context, op *resources.Op, state *topicModel) error {
	goal, err := topicGoal(ctx, op, state, nil)
	if err != nil {
		return err
	}
	return reconciler{op, state.ID.ValueString()}.plan(ctx, goal)
}
