package gateway

import "github.com/twmb/franz-go/pkg/kmsg"

func subscriberListGroups(s subscriber, request *kmsg.ListGroupsRequest) (*kmsg.ListGroupsResponse, error) {
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	all := response.Groups
	response.Groups = nil
	for _, group := range all {
		if s.reveal(&group.Group) {
			response.Groups = append(response.Groups, group)
		}
	}
	return response, nil
}
