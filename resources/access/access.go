// Package access has the resources for credentials and what they may do.
package access

import "github.com/hashicorp/terraform-plugin-framework/resource"

// Resources lists the package's resources.
var Resources []func() resource.Resource
