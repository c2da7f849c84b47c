package gateway

import "github.com/twmb/franz-go/pkg/kmsg"

func subscriberDeleteGroups(s subscriber, request *kmsg.DeleteGroupsRequest) (*kmsg.DeleteGroupsResponse, error) {
	if err := s.hideAll(request.Groups); err != nil {
		return nil, err
	}
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	for i := range response.Groups {
		s.reveal(&response.Groups[i].Group)
	}
	return response, nil
}
