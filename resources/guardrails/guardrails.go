// Package guardrails has the policy resources, and judges at plan the requests
// that other resources would send.
package guardrails

import "github.com/hashicorp/terraform-plugin-framework/resource"

// Resources lists the package's resources.
var Resources = []func() resource.Resource{topicPolicy.New, requestPolicy.New}
