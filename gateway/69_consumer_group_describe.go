package gateway

import "github.com/twmb/franz-go/pkg/kmsg"

func subscriberConsumerGroupDescribe(s subscriber, request *kmsg.ConsumerGroupDescribeRequest) (*kmsg.ConsumerGroupDescribeResponse, error) {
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
			member.ClientHost, member.SubscribedTopicRegex = "", nil
			toAlias(s.rights.Reads, &member.SubscribedTopics, func(topic *string) *string { return topic })
			for _, assignment := range []*kmsg.Assignment{&member.Assignment, &member.TargetAssignment} {
				toAlias(s.rights.Reads, &assignment.TopicPartitions, func(t *kmsg.AssignmentTopicPartition) *string { return &t.Topic })
			}
		}
	}
	return response, nil
}
