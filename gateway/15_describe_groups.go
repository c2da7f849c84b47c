package gateway

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func subscriberDescribeGroups(s subscriber, request *kmsg.DescribeGroupsRequest) (*kmsg.DescribeGroupsResponse, error) {
	// The broker would answer with the rights of the gateway's own account.
	request.IncludeAuthorizedOperations = false
	if err := s.hideAll(request.Groups); err != nil {
		return nil, err
	}
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	for i := range response.Groups {
		group := &response.Groups[i]
		s.reveal(&group.Group)
		for j := range group.Members {
			member := &group.Members[j]
			err := errors.Join(renameSubscription(&member.ProtocolMetadata, s.rights.Reads.AliasOf), renameAssignment(&member.MemberAssignment, s.rights.Reads.AliasOf))
			if member.ClientHost = ""; err != nil { // the host is the gateway's, as the broker sees it
				return nil, err
			}
		}
	}
	return response, nil
}
