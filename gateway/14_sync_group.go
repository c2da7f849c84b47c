package gateway

import "github.com/twmb/franz-go/pkg/kmsg"

func subscriberSyncGroup(s subscriber, request *kmsg.SyncGroupRequest) (*kmsg.SyncGroupResponse, error) {
	err := s.hide(&request.Group)
	for i := 0; i < len(request.GroupAssignment) && err == nil; i++ {
		err = renameAssignment(&request.GroupAssignment[i].MemberAssignment, s.rights.Reads.TopicOf)
	}
	if err != nil {
		return nil, err
	}
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	return response, renameAssignment(&response.MemberAssignment, s.rights.Reads.AliasOf)
}
