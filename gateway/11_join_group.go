package gateway

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// subscriberJoinGroup puts real names into the subscription. The broker reads
// it, and expires the offsets of any topic that a live group is not subscribed to.
func subscriberJoinGroup(s subscriber, request *kmsg.JoinGroupRequest) (*kmsg.JoinGroupResponse, error) {
	if request.ProtocolType != consumerProtocol {
		return &kmsg.JoinGroupResponse{ErrorCode: kerr.InconsistentGroupProtocol.Code, Generation: -1, Protocol: new("")}, nil
	}
	err := s.hide(&request.Group)
	for i := 0; i < len(request.Protocols) && err == nil; i++ {
		err = renameSubscription(&request.Protocols[i].Metadata, s.rights.Reads.TopicOf)
	}
	if err != nil {
		return nil, err
	}
	response, err := request.RequestWith(s.ctx, s)
	for i := 0; err == nil && i < len(response.Members); i++ {
		err = renameSubscription(&response.Members[i].ProtocolMetadata, s.rights.Reads.AliasOf)
	}
	return response, err
}
