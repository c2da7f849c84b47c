package gateway

import "github.com/twmb/franz-go/pkg/kmsg"

func subscriberTxnOffsetCommit(s subscriber, request *kmsg.TxnOffsetCommitRequest) (*kmsg.TxnOffsetCommitResponse, error) {
	if err := s.hide(&request.TransactionalID, &request.Group); err != nil {
		return nil, err
	}
	hidden := toReal(s.rights.Reads, &request.Topics, func(t *kmsg.TxnOffsetCommitRequestTopic) *string { return &t.Topic })
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	toAlias(s.rights.Reads, &response.Topics, func(t *kmsg.TxnOffsetCommitResponseTopic) *string { return &t.Topic })
	for _, topic := range hidden {
		refused := kmsg.TxnOffsetCommitResponseTopic{Topic: topic.Topic}
		for _, p := range topic.Partitions {
			refused.Partitions = append(refused.Partitions, kmsg.TxnOffsetCommitResponseTopicPartition{Partition: p.Partition, ErrorCode: hiddenTopic})
		}
		response.Topics = append(response.Topics, refused)
	}
	return response, nil
}
