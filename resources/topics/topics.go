// Package topics has the resources, data sources and functions for streams and topics.
package topics

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// What the package serves.
var (
	Resources   = []func() resource.Resource{streamResource.New, topicResource.New}
	DataSources = []func() datasource.DataSource{streamsSource.New, topicsSource.New}
	Functions   = []func() function.Function{topicNameFunction.New, parseTopicNameFunction.New, streamSizeFunction.New}
)
