package gateway

import "github.com/twmb/franz-go/pkg/kmsg"

func subscriberOffsetDelete(s subscriber, request *kmsg.OffsetDeleteRequest) (*kmsg.OffsetDeleteResponse, error) {
	if err := s.hide(&request.Group); err != nil {
		return nil, err
	}
	hidden := toReal(s.rights.Reads, &request.Topics, func(t *kmsg.OffsetDeleteRequestTopic) *string { return &t.Topic })
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	toAlias(s.rights.Reads, &response.Topics, func(t *kmsg.OffsetDeleteResponseTopic) *string { return &t.Topic })
	for _, topic := range hidden {
		refused := kmsg.OffsetDeleteResponseTopic{Topic: topic.Topic}
		for _, p := range topic.Partitions {
			refused.Partitions = append(refused.Partitions, kmsg.OffsetDeleteResponseTopicPartition{Partition: p.Partition, ErrorCode: hiddenTopic})
		}
		response.Topics = append(response.Topics, refused)
	}
	return response, nil
}
