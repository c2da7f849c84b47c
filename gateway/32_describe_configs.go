package gateway

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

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
