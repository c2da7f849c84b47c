package topics

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/stream"
	"sluice.local/terraform-provider-sluice/internal/topic"
	"sluice.local/terraform-provider-sluice/resources"
)

type streamsModel struct {
	Tenant  *string                 `tfsdk:"tenant"`
	IDs     []string                `tfsdk:"ids"`
	Streams map[string]listedStream `tfsdk:"streams"`
}

type listedStream struct {
	Tenant         string            `tfsdk:"tenant"`
	DataIntegrator string            `tfsdk:"data_integrator"`
	Qualifier      *string           `tfsdk:"qualifier"`
	Validation     bool              `tfsdk:"validation"`
	Topics         map[string]string `tfsdk:"topics"`
}

var streamsSource = resources.DataSource[streamsModel]{
	Name: "streams",
	Schema: schema.Schema{
		Description: "The streams on the cluster that the provider's account may describe. One topic is enough to list a stream.",
		Attributes: map[string]schema.Attribute{
			"tenant": schema.StringAttribute{Optional: true, Description: "Lists only this tenant's streams."},
			"ids":    schema.ListAttribute{Computed: true, ElementType: types.StringType, Description: "The streams' ids, sorted."},
			"streams": schema.MapNestedAttribute{Computed: true, Description: "The streams, by id.", NestedObject: schema.NestedAttributeObject{
				Attributes: map[string]schema.Attribute{
					"tenant":          schema.StringAttribute{Computed: true, Description: "The tenant's name."},
					"data_integrator": schema.StringAttribute{Computed: true, Description: "Who writes to the stream."},
					"qualifier":       schema.StringAttribute{Computed: true, Description: "Null if the stream has none."},
					"validation":      schema.BoolAttribute{Computed: true, Description: "Whether `out` or `invalid` exists."},
					"topics":          schema.MapAttribute{Computed: true, ElementType: types.StringType, Description: "The topics that exist, by suffix."},
				},
			}},
		},
	},
	Read: listStreams,
}

func listStreams(ctx context.Context, op *resources.Op, model *streamsModel) error {
	if model.Tenant != nil {
		if err := stream.CheckPart(*model.Tenant); err != nil {
			return problem.Under("tenant", err)
		}
	}
	topics, err := list(ctx, op, func(topicName string) bool {
		name, _, err := stream.ParseTopic(topicName)
		return err == nil && (model.Tenant == nil || name.Tenant == *model.Tenant)
	})
	model.Streams = map[string]listedStream{}
	for _, t := range topics {
		name, suffix, _ := stream.ParseTopic(t.Name) // the others are not listed
		listed, seen := model.Streams[name.ID()]
		if !seen {
			listed = listedStream{Tenant: name.Tenant, DataIntegrator: name.Integrator, Qualifier: qualifierOf(name), Topics: map[string]string{}}
		}
		listed.Topics[suffix] = t.Name
		listed.Validation = listed.Validation || stream.NeedsValidation(suffix)
		model.Streams[name.ID()] = listed
	}
	model.IDs = sortedKeys(model.Streams)
	return err
}

type topicsModel struct {
	Prefix types.String           `tfsdk:"prefix"`
	Names  []string               `tfsdk:"names"`
	Topics map[string]listedTopic `tfsdk:"topics"`
}

type listedTopic struct {
	TopicID           string      `tfsdk:"topic_id"`
	Partitions        int32       `tfsdk:"partitions"`
	ReplicationFactor types.Int32 `tfsdk:"replication_factor"`
}

var topicsSource = resources.DataSource[topicsModel]{
	Name: "topics",
	Schema: schema.Schema{
		Description: "The topics on the cluster that the provider's account may describe, without Kafka's and Sluice's own.",
		Attributes: map[string]schema.Attribute{
			"prefix": schema.StringAttribute{Optional: true, Description: "Lists only the names that begin with this."},
			"names":  schema.ListAttribute{Computed: true, ElementType: types.StringType, Description: "The topics' names, sorted."},
			"topics": schema.MapNestedAttribute{Computed: true, Description: "The topics, by name.", NestedObject: schema.NestedAttributeObject{
				Attributes: map[string]schema.Attribute{
					"topic_id":           schema.StringAttribute{Computed: true, Description: "Kafka's id of the topic."},
					"partitions":         schema.Int32Attribute{Computed: true, Description: "The number of partitions."},
					"replication_factor": schema.Int32Attribute{Computed: true, Description: "Null while partitions differ."},
				},
			}},
		},
	},
	Read: listTopics,
}

func listTopics(ctx context.Context, op *resources.Op, model *topicsModel) error {
	topics, err := list(ctx, op, func(name string) bool {
		return strings.HasPrefix(name, model.Prefix.ValueString()) && !kafka.IsReserved(name)
	})
	model.Topics = map[string]listedTopic{}
	for _, t := range topics {
		model.Topics[t.Name] = listedTopic{t.ID.String(), int32(len(t.Partitions)), factorValue(topic.ReplicationFactor(t))}
	}
	model.Names = sortedKeys(model.Topics)
	return err
}

func list(ctx context.Context, op *resources.Op, wanted func(name string) bool) ([]*topic.Topic, error) {
	admin, err := admins.Get(ctx, op.Platform)
	if err != nil {
		return nil, err
	}
	return admin.List(ctx, wanted)
}

// sortedKeys is never nil, which Terraform would show as null.
func sortedKeys[V any](m map[string]V) []string {
	return append([]string{}, slices.Sorted(maps.Keys(m))...)
}
