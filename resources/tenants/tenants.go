// Package tenants has the resource and data sources for tenants.
package tenants

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// What the package serves.
var (
	Resources   []func() resource.Resource
	DataSources []func() datasource.DataSource
)
