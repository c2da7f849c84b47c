package gateway

import "github.com/twmb/franz-go/pkg/kmsg"

func subscriberHeartbeat(s subscriber, request *kmsg.HeartbeatRequest) (*kmsg.HeartbeatResponse, error) {
	if err := s.hide(&request.Group); err != nil {
		return nil, err
	}
	return request.RequestWith(s.ctx, s)
}
