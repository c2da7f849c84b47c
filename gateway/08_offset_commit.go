package gateway

import "github.com/twmb/franz-go/pkg/kmsg"

func subscriberOffsetCommit(s subscriber, request *kmsg.OffsetCommitRequest) (*kmsg.OffsetCommitResponse, error) {
	if err := s.hide(&request.Group); err != nil {
		return nil, err
	}
	hidden := toReal(s.rights.Reads, &request.Topics, func(t *kmsg.OffsetCommitRequestTopic) *string { return &t.Topic })
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	toAlias(s.rights.Reads, &response.Topics, func(t *kmsg.OffsetCommitResponseTopic) *string { return &t.Topic })
	for _, topic := range hidden {
		refused := kmsg.OffsetCommitResponseTopic{Topic: topic.Topic}
		for _, p := range topic.Partitions {
			refused.Partitions = append(refused.Partitions, kmsg.OffsetCommitResponseTopicPartition{Partition: p.Partition, ErrorCode: hiddenTopic})
		}
		response.Topics = append(response.Topics, refused)
	}
	return response, nil
}
