package gateway

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const brokerEndpoints = 1

func describeCluster(s *session, request *kmsg.DescribeClusterRequest) (*kmsg.DescribeClusterResponse, error) {
	if request.Version > 0 && request.EndpointType != brokerEndpoints {
		response := kmsg.NewPtrDescribeClusterResponse()
		response.ErrorCode, response.ErrorMessage = kerr.MismatchedEndpointType.Code, new("The gateway serves brokers, not controllers")
		return response, nil
	}
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	return response, disguiseAll(s.brokers, response.Brokers, func(b *kmsg.DescribeClusterResponseBroker) (int32, *string, *int32) {
		return b.NodeID, &b.Host, &b.Port
	})
}

func subscriberDescribeCluster(s subscriber, request *kmsg.DescribeClusterRequest) (*kmsg.DescribeClusterResponse, error) {
	// The broker would answer with the rights of the gateway's own account.
	request.IncludeClusterAuthorizedOperations = false
	return describeCluster(s.session, request)
}
