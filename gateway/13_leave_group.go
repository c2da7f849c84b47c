package gateway

import "github.com/twmb/franz-go/pkg/kmsg"

func subscriberLeaveGroup(s subscriber, request *kmsg.LeaveGroupRequest) (*kmsg.LeaveGroupResponse, error) {
	if err := s.hide(&request.Group); err != nil {
		return nil, err
	}
	return request.RequestWith(s.ctx, s)
}
