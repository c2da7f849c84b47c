// Package guardrails has the policy resources, and judges at plan the requests
// that other resources would send.
package guardrails

import (
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
)

// Resources lists the package's resources.
var Resources = []func() resource.Resource{topicPolicy.New, requestPolicy.New}

// nameAttribute replaces nothing: Terraform would delete the policy before it creates the new one.
var nameAttribute = schema.StringAttribute{Required: true, Description: "The policy's name. It can change in place."}
