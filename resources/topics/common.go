package topics

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-validators/int32validator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/topic"
	"sluice.local/terraform-provider-sluice/internal/topicconfig"
	"sluice.local/terraform-provider-sluice/resources"
)

// common is the attributes that a stream and a topic share.
type common struct {
	ID                types.String `tfsdk:"id"`
	Partitions        types.Int32  `tfsdk:"partitions"`
	ReplicationFactor types.Int32  `tfsdk:"replication_factor"`
	Config            types.Map    `tfsdk:"config"`
	ForceDestroy      types.Bool   `tfsdk:"force_destroy"`
	AllowDataExpiry   types.Bool   `tfsdk:"allow_data_expiry"`
}

func withCommon(attributes map[string]schema.Attribute) map[string]schema.Attribute {
	attributes["replication_factor"] = schema.Int32Attribute{
		Description: "Copies of each partition; changes in place. If omitted, the broker's choice is recorded and left alone. Null while partitions differ.",
		Optional:    true,
		Computed:    true,
		Validators:  []validator.Int32{int32validator.Between(1, math.MaxInt16)},
	}
	attributes["config"] = schema.MapAttribute{
		Description: "Kafka topic settings. Only these keys are owned: one that is removed returns to its default, and any other is left alone.",
		Optional:    true,
		ElementType: types.StringType,
	}
	attributes["force_destroy"] = switchedOff("Lets a topic be deleted although it holds records. It must be applied before the deletion.")
	attributes["allow_data_expiry"] = switchedOff("Lets a change of retention or cleanup policy erase records that are held now.")
	return attributes
}

func switchedOff(description string) schema.BoolAttribute {
	return schema.BoolAttribute{Description: description, Optional: true, Computed: true, Default: booldefault.StaticBool(false)}
}

// wantedFactor is null where the plan only carries the recorded factor forward,
// which must not undo another tool's reassignment.
func (c *common) wantedFactor(ctx context.Context, op *resources.Op) (types.Int32, error) {
	var configured types.Int32
	if err := op.Configured(ctx, "replication_factor", &configured); err != nil || configured.IsNull() {
		return configured, err
	}
	return c.ReplicationFactor, nil // ignore_changes applies to the plan, not to the configuration
}

// recordFactor fills in the broker's choice.
func (c *common) recordFactor(made topic.Created) {
	if c.ReplicationFactor.IsUnknown() {
		c.ReplicationFactor = factorValue(made.ReplicationFactor)
	}
}

func factorValue(factor int16) types.Int32 {
	if factor == 0 {
		return types.Int32Null()
	}
	return types.Int32Value(int32(factor))
}

// checkConfig refuses the known values that no broker would read as they are meant.
func checkConfig(config types.Map) error {
	var problems []error
	declared := texts(config)
	for _, key := range slices.Sorted(maps.Keys(declared)) {
		if _, err := topicconfig.Canonical(key, declared[key]); err != nil {
			problems = append(problems, problem.Under(configPath(key), err))
		}
	}
	return errors.Join(problems...)
}

func configPath(key string) string { return fmt.Sprintf("config[%q]", key) }

// throttles are set and removed by whichever tool is moving replicas.
var throttles = []string{"leader.replication.throttled.replicas", "follower.replication.throttled.replicas"}

// adopt starts an imported resource. It declares the topic's settings, except
// those that have an attribute of their own.
func (c *common) adopt(t *topic.Topic, except ...string) {
	c.ForceDestroy, c.AllowDataExpiry = types.BoolValue(false), types.BoolValue(false)
	declared := maps.Clone(t.Overrides)
	for _, key := range slices.Concat(throttles, except) {
		delete(declared, key)
	}
	if len(declared) > 0 {
		c.Config = textMap(declared)
	}
}

// refresh records what the topics have for the declared keys.
func (c *common) refresh(topics ...*topic.Topic) {
	c.ReplicationFactor = factorValue(topic.ReplicationFactor(topics...))
	if c.Config.IsNull() {
		return
	}
	elements := c.Config.Elements()
	for key, recorded := range texts(c.Config) {
		if value, isSet := topic.Setting(topics, key, recorded); isSet {
			elements[key] = types.StringValue(value)
		} else {
			delete(elements, key)
		}
	}
	c.Config = types.MapValueMust(types.StringType, elements)
}

// texts returns a map's known strings. A null declares nothing.
func texts(m types.Map) map[string]string {
	known := map[string]string{}
	for key, element := range m.Elements() {
		if text, ok := element.(types.String); ok && !text.IsNull() && !text.IsUnknown() {
			known[key] = text.ValueString()
		}
	}
	return known
}

func textMap(values map[string]string) types.Map {
	elements := make(map[string]attr.Value, len(values))
	for key, value := range values {
		elements[key] = types.StringValue(value)
	}
	return types.MapValueMust(types.StringType, elements)
}
