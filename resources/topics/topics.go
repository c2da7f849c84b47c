// Package topics has the resources, data sources and functions for streams and topics.
package topics

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// What the package serves.
var (
	Resources   []func() resource.Resource
	DataSources []func() datasource.DataSource
	Functions   []func() function.Function
)
