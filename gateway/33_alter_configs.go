package gateway

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/internal/topicconfig"
)

func guardedAlterConfigs(s *session, request *kmsg.AlterConfigsRequest) (response *kmsg.AlterConfigsResponse, err error) {
	type (
		item   = kmsg.AlterConfigsRequestResource
		config = kmsg.AlterConfigsRequestResourceConfig
		result = kmsg.AlterConfigsResponseResource
	)
	response = kmsg.NewPtrAlterConfigsResponse()
	response.Resources, err = guard[item, result]{
		api:      kmsg.AlterConfigs,
		identify: func(r item) resourceKey { return resourceKey{r.ResourceType, r.ResourceName} },
		outcome:  func(r result) (resourceKey, int16) { return resourceKey{r.ResourceType, r.ResourceName}, r.ErrorCode },
		describe: func(r item) (guardrail.Request, error) {
			current, err := s.ownSettings(resourceKey{r.ResourceType, r.ResourceName})
			return guardrail.AlterConfigs{
				Type: r.ResourceType, Name: r.ResourceName, Current: current,
				Configs: settingsOf(r.Configs, func(c config) (string, *string) { return c.Name, c.Value }),
			}, err
		},
		override: func(r *item, key, value string) {
			r.Configs = append(slices.DeleteFunc(r.Configs, func(c config) bool { return c.Name == key }), config{Name: key, Value: &value})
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

// ownSettings returns what is set on a resource itself, which is what the request
// replaces. Whoever may alter settings may also describe them.
func (s *session) ownSettings(resource resourceKey) (map[string]string, error) {
	var own kmsg.ConfigSource
	switch {
	case resource.kind == kmsg.ConfigResourceTypeTopic:
		own = kmsg.ConfigSourceDynamicTopicConfig
	case resource.kind != kmsg.ConfigResourceTypeBroker:
		return nil, nil
	case resource.name == "":
		own = kmsg.ConfigSourceDynamicDefaultBrokerConfig
	default:
		own = kmsg.ConfigSourceDynamicBrokerConfig
	}
	request := kmsg.DescribeConfigsRequest{Version: 2, Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: resource.kind, ResourceName: resource.name}}}
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	if len(response.Resources) != 1 {
		return nil, kerr.UnknownServerError
	}
	return topicconfig.Values(response.Resources[0], func(source kmsg.ConfigSource) bool { return source == own })
}
