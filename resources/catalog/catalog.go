// Package catalog has the resources that offer a topic to others and let them subscribe.
package catalog

import "github.com/hashicorp/terraform-plugin-framework/resource"

// Resources lists the package's resources.
var Resources = []func() resource.Resource{
	eventSource.New, option.New, application.New, accessRequest.New, accessDecision.New, subscription.New,
}
