package gateway

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	groupCoordinator       = 0
	transactionCoordinator = 1
	// From this version a request has a list of keys, which the response repeats.
	findCoordinatorBatchVersion = 4
)

func findCoordinator(s *session, request *kmsg.FindCoordinatorRequest) (*kmsg.FindCoordinatorResponse, error) {
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	if request.Version < findCoordinatorBatchVersion {
		return response, s.brokers.disguise(coordinatorID(response.NodeID, response.ErrorCode), &response.Host, &response.Port)
	}
	return response, disguiseAll(s.brokers, response.Coordinators, func(c *kmsg.FindCoordinatorResponseCoordinator) (int32, *string, *int32) {
		return coordinatorID(c.NodeID, c.ErrorCode), &c.Host, &c.Port
	})
}

// coordinatorID distrusts the node of a failed lookup, whose empty address would replace a broker's real one.
func coordinatorID(node int32, errorCode int16) int32 {
	if errorCode != 0 {
		return -1
	}
	return node
}

func subscriberFindCoordinator(s subscriber, request *kmsg.FindCoordinatorRequest) (*kmsg.FindCoordinatorResponse, error) {
	if request.CoordinatorType != groupCoordinator && request.CoordinatorType != transactionCoordinator {
		code := kerr.ClusterAuthorizationFailed.Code
		response := &kmsg.FindCoordinatorResponse{ErrorCode: code, NodeID: -1, Port: -1}
		for _, key := range request.CoordinatorKeys {
			response.Coordinators = append(response.Coordinators, kmsg.FindCoordinatorResponseCoordinator{Key: key, ErrorCode: code, NodeID: -1, Port: -1})
		}
		return response, nil
	}

	if request.Version < findCoordinatorBatchVersion {
		if err := s.hide(&request.CoordinatorKey); err != nil {
			return nil, err
		}
	}
	if err := s.hideAll(request.CoordinatorKeys); err != nil {
		return nil, err
	}
	response, err := findCoordinator(s.session, request)
	if err != nil {
		return nil, err
	}
	for i := range response.Coordinators {
		s.reveal(&response.Coordinators[i].Key)
	}
	return response, nil
}
