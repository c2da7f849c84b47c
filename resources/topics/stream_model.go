package topics

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework-validators/int32validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/stream"
	"sluice.local/terraform-provider-sluice/internal/topic"
	"sluice.local/terraform-provider-sluice/resources"
)

type streamModel struct {
	common
	Tenant         types.String `tfsdk:"tenant"`
	DataIntegrator types.String `tfsdk:"data_integrator"`
	Qualifier      types.String `tfsdk:"qualifier"`
	Validation     types.Bool   `tfsdk:"validation"`

	PeakLoadGB        types.Float64 `tfsdk:"peak_load_gb"`
	RetentionMs       types.Int64   `tfsdk:"retention_ms"`
	RetentionBytes    types.Int64   `tfsdk:"retention_bytes"`
	CleanupPolicy     types.String  `tfsdk:"cleanup_policy"`
	SegmentMs         types.Int64   `tfsdk:"segment_ms"`
	SegmentBytes      types.Int64   `tfsdk:"segment_bytes"`
	SegmentIndexBytes types.Int64   `tfsdk:"segment_index_bytes"`

	Topics   types.Map  `tfsdk:"topics"`
	TopicIDs types.Map  `tfsdk:"topic_ids"`
	Uniform  types.Bool `tfsdk:"uniform"`
}

var streamSchema = schema.Schema{
	Description: "One data integrator's path into one tenant: the topics `ingest.<tenant>.<data_integrator>[.<qualifier>].<suffix>`, all with the same settings.",
	Attributes: withCommon(map[string]schema.Attribute{
		"id":              schema.StringAttribute{Computed: true, Description: "`<tenant>/<data_integrator>[.<qualifier>]`."},
		"tenant":          resources.NamePart("The tenant's name."),
		"data_integrator": resources.NamePart("Who writes to the stream."),
		"qualifier": schema.StringAttribute{
			Description:   "Tells an integrator's streams apart.",
			Optional:      true,
			PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()},
			Validators:    []validator.String{stringvalidator.LengthAtLeast(1)},
		},
		"validation": switchedOff("Adds the topics `out` and `invalid` to `in` and `notification`."),
		"partitions": schema.Int32Attribute{
			Description: "Of `in` and `out`; the others have one. Grows in place, and cannot shrink. Give this or `peak_load_gb`.",
			Optional:    true,
			Computed:    true,
			Validators:  []validator.Int32{int32validator.AtLeast(1), int32validator.ExactlyOneOf(path.MatchRoot("peak_load_gb"))},
		},
		"peak_load_gb": schema.Float64Attribute{
			Description: "The most data that the stream must hold, compressed. Each started gigabyte gets a partition that retains one gigabyte.",
			Optional:    true,
		},
		"retention_ms": schema.Int64Attribute{
			Description: "How long records are kept, or -1 for ever.",
			Required:    true,
			Validators:  []validator.Int64{int64validator.AtLeast(-1)},
		},
		"retention_bytes": schema.Int64Attribute{
			Description: "How much each partition keeps, or -1 for no limit. If omitted, `peak_load_gb` sets it.",
			Optional:    true,
			Computed:    true,
			Validators:  []validator.Int64{int64validator.AtLeast(-1)},
		},
		"cleanup_policy":      schema.StringAttribute{Optional: true, Description: "`delete`, `compact` or `compact,delete`."},
		"segment_ms":          schema.Int64Attribute{Optional: true, Description: "Kafka's `segment.ms`."},
		"segment_bytes":       schema.Int64Attribute{Optional: true, Description: "Kafka's `segment.bytes`."},
		"segment_index_bytes": schema.Int64Attribute{Optional: true, Description: "Kafka's `segment.index.bytes`."},
		"topics":              schema.MapAttribute{Computed: true, ElementType: types.StringType, Description: "The topics' names, by suffix."},
		"topic_ids": schema.MapAttribute{
			Description: "Kafka's ids of the topics, by suffix. A topic with another id is never changed or deleted.",
			Computed:    true,
			ElementType: types.StringType,
		},
		"uniform": schema.BoolAttribute{
			Description: "False if a refresh finds that the topics differ from each other, which the next apply repairs.",
			Computed:    true,
		},
	}),
}

const (
	retentionMsKey   = "retention.ms"
	cleanupPolicyKey = "cleanup.policy"
)

// numbers returns the numeric attributes that stand for a Kafka setting, by its key.
func (m *streamModel) numbers() map[string]*types.Int64 {
	return map[string]*types.Int64{
		retentionMsKey:        &m.RetentionMs,
		"retention.bytes":     &m.RetentionBytes,
		"segment.ms":          &m.SegmentMs,
		"segment.bytes":       &m.SegmentBytes,
		"segment.index.bytes": &m.SegmentIndexBytes,
	}
}

// attributeKeys is the settings that have an attribute, named as they are with '_' for '.'.
var attributeKeys = append(slices.Sorted(maps.Keys(new(streamModel).numbers())), cleanupPolicyKey)

// settings returns every declared Kafka setting.
func (m *streamModel) settings() map[string]string {
	declared := texts(m.Config)
	for key, number := range m.numbers() {
		if !number.IsNull() {
			declared[key] = strconv.FormatInt(number.ValueInt64(), 10)
		}
	}
	if !m.CleanupPolicy.IsNull() {
		declared[cleanupPolicyKey] = m.CleanupPolicy.ValueString()
	}
	return declared
}

func (m *streamModel) name() stream.Name {
	return stream.Name{Tenant: m.Tenant.ValueString(), Integrator: m.DataIntegrator.ValueString(), Qualifier: m.Qualifier.ValueString()}
}

func (m *streamModel) suffixes() []string { return stream.Suffixes(m.Validation.ValueBool()) }

func topicNames(name stream.Name, suffixes []string) map[string]string {
	names := map[string]string{}
	for _, suffix := range suffixes {
		names[suffix] = name.Topic(suffix)
	}
	return names
}

// streamGoal leads from prior to planned, either of which may be nil.
func streamGoal(ctx context.Context, op *resources.Op, prior, planned *streamModel) (goal topic.Goal, err error) {
	if prior != nil {
		goal.Owned = topic.Owned{}
		for suffix, text := range texts(prior.TopicIDs) {
			id, idErr := topic.ParseID(text)
			goal.Owned[prior.name().Topic(suffix)], err = id, errors.Join(err, idErr)
		}
		goal.OwnedKeys = slices.Sorted(maps.Keys(prior.settings()))
		goal.ForceDestroy = prior.ForceDestroy.ValueBool()
	}
	if planned != nil {
		factor, factorErr := planned.wantedFactor(ctx, op)
		err = errors.Join(err, factorErr)
		goal.AllowExpiry = planned.AllowDataExpiry.ValueBool()
		for _, suffix := range planned.suffixes() {
			spec := topic.Spec{Name: planned.name().Topic(suffix), Partitions: 1, MorePartitionsAllowed: true, ReplicationFactor: int16(factor.ValueInt32()), Config: planned.settings()}
			if stream.CarriesData(suffix) {
				spec.Partitions, spec.MorePartitionsAllowed = planned.Partitions.ValueInt32(), false
			}
			goal.Specs = append(goal.Specs, spec)
		}
	}
	return goal, err
}
