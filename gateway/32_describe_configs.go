package gateway

import (
	"regexp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var addressSetting = regexp.MustCompile(`(^|\.)(listeners|quorum\.voters|bootstrap\.servers|zookeeper\.connect|host\.name)$`)

// relayedDescribeConfigs shows the settings that hold brokers' addresses as a broker shows its passwords.
func relayedDescribeConfigs(s *session, f *frame) error {
	response := &kmsg.DescribeConfigsResponse{Version: f.version}
	return s.relayFrame(f, response, func() error {
		for _, resource := range response.Resources {
			for i := 0; resource.ResourceType == kmsg.ConfigResourceTypeBroker && i < len(resource.Configs); i++ {
				if config := &resource.Configs[i]; addressSetting.MatchString(config.Name) {
					config.Value, config.IsSensitive, config.ConfigSynonyms = nil, true, nil
				}
			}
		}
		return nil
	})
}

// subscriberDescribeConfigs refuses every resource: a broker's settings show its addresses.
func subscriberDescribeConfigs(_ subscriber, request *kmsg.DescribeConfigsRequest) (*kmsg.DescribeConfigsResponse, error) {
	response := kmsg.NewPtrDescribeConfigsResponse()
	for _, resource := range request.Resources {
		refused := kmsg.DescribeConfigsResponseResource{ResourceType: resource.ResourceType, ResourceName: resource.ResourceName, ErrorCode: hiddenTopic}
		if resource.ResourceType != kmsg.ConfigResourceTypeTopic {
			refused.ErrorCode = kerr.ClusterAuthorizationFailed.Code
		}
		response.Resources = append(response.Resources, refused)
	}
	return response, nil
}
