package gateway

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/guardrail"
)

func guardedIncrementalAlterConfigs(s *session, request *kmsg.IncrementalAlterConfigsRequest) (response *kmsg.IncrementalAlterConfigsResponse, err error) {
	type (
		item   = kmsg.IncrementalAlterConfigsRequestResource
		config = kmsg.IncrementalAlterConfigsRequestResourceConfig
		result = kmsg.IncrementalAlterConfigsResponseResource
	)
	response = kmsg.NewPtrIncrementalAlterConfigsResponse()
	response.Resources, err = guard[item, result]{
		api:      kmsg.IncrementalAlterConfigs,
		identify: func(r item) resourceKey { return resourceKey{r.ResourceType, r.ResourceName} },
		outcome:  func(r result) (resourceKey, int16) { return resourceKey{r.ResourceType, r.ResourceName}, r.ErrorCode },
		describe: func(r item) (guardrail.Request, error) {
			return guardrail.IncrementalAlterConfigs{Type: r.ResourceType, Name: r.ResourceName, Configs: r.Configs}, nil
		},
		override: func(r *item, key, value string) {
			r.Configs = slices.DeleteFunc(r.Configs, func(c config) bool { return c.Name == key })
			r.Configs = append(r.Configs, config{Name: key, Op: kmsg.IncrementalAlterConfigOpSet, Value: &value})
		},
		send: func(resources []item, dryRun bool) ([]result, error) {
			part := *request
			part.Resources, part.ValidateOnly = resources, dryRun || request.ValidateOnly
			answer, err := part.RequestWith(s.ctx, s)
			if err != nil {
				return nil, err
			}
			response.ThrottleMillis = answer.ThrottleMillis
			return answer.Resources, nil
		},
		fail: func(r item, code int16, message *string) result {
			return result{ResourceType: r.ResourceType, ResourceName: r.ResourceName, ErrorCode: code, ErrorMessage: message}
		},
	}.run(s, request.Resources)
	return response, err
}
