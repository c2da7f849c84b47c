package topics

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/stream"
	"sluice.local/terraform-provider-sluice/resources"
)

var topicNameFunction = resources.Function[string]{
	Name: "topic_name",
	Definition: function.Definition{
		Summary: "The name of one of a stream's topics.",
		Parameters: []function.Parameter{
			function.StringParameter{Name: "tenant", Description: "The tenant's name."},
			function.StringParameter{Name: "data_integrator", Description: "Who writes to the stream."},
			function.StringParameter{Name: "qualifier", AllowNullValue: true, Description: "Empty for a stream without one. Terraform also takes null, which OpenTofu cannot pass."},
			function.StringParameter{Name: "suffix", Description: "`in`, `notification`, `out` or `invalid`."},
		},
		Return: function.StringReturn{},
	},
	Run: func(ctx context.Context, arguments function.ArgumentsData) (string, error) {
		var name stream.Name
		var qualifier types.String
		var suffix string
		if err := arguments.Get(ctx, &name.Tenant, &name.Integrator, &qualifier, &suffix); err != nil {
			return "", err
		}
		name.Qualifier = qualifier.ValueString()
		return name.Topic(suffix), errors.Join(name.Check(), stream.CheckSuffix(suffix))
	},
}

type parsedTopicName struct {
	StreamID       string  `tfsdk:"stream_id"`
	Tenant         string  `tfsdk:"tenant"`
	DataIntegrator string  `tfsdk:"data_integrator"`
	Qualifier      *string `tfsdk:"qualifier"`
	Suffix         string  `tfsdk:"suffix"`
}

var parseTopicNameFunction = resources.Function[parsedTopicName]{
	Name: "parse_topic_name",
	Definition: function.Definition{
		Summary:    "The parts of a stream topic's name. Any other name is an error.",
		Parameters: []function.Parameter{function.StringParameter{Name: "name", Description: "A topic's name."}},
		Return: function.ObjectReturn{AttributeTypes: map[string]attr.Type{
			"stream_id":       types.StringType,
			"tenant":          types.StringType,
			"data_integrator": types.StringType,
			"qualifier":       types.StringType,
			"suffix":          types.StringType,
		}},
	},
	Run: func(ctx context.Context, arguments function.ArgumentsData) (parsedTopicName, error) {
		var topicName string
		if err := arguments.Get(ctx, &topicName); err != nil {
			return parsedTopicName{}, err
		}
		name, suffix, err := stream.ParseTopic(topicName)
		return parsedTopicName{name.ID(), name.Tenant, name.Integrator, qualifierOf(name), suffix}, err
	},
}

type streamSize struct {
	Partitions     int32 `tfsdk:"partitions"`
	RetentionBytes int64 `tfsdk:"retention_bytes"`
}

var streamSizeFunction = resources.Function[streamSize]{
	Name: "stream_size",
	Definition: function.Definition{
		Summary:    "The partitions, and the bytes retained by each, that a stream derives from its peak load.",
		Parameters: []function.Parameter{function.Float64Parameter{Name: "peak_load_gb", Description: "The most data that the stream must hold, compressed."}},
		Return:     function.ObjectReturn{AttributeTypes: map[string]attr.Type{"partitions": types.Int32Type, "retention_bytes": types.Int64Type}},
	},
	Run: func(ctx context.Context, arguments function.ArgumentsData) (streamSize, error) {
		var peakLoadGB float64
		if err := arguments.Get(ctx, &peakLoadGB); err != nil {
			return streamSize{}, err
		}
		size, err := stream.SizeFor(peakLoadGB)
		return streamSize(size), err
	},
}
