package gateway

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func subscriberAddPartitionsToTxn(s subscriber, request *kmsg.AddPartitionsToTxnRequest) (*kmsg.AddPartitionsToTxnResponse, error) {
	if err := s.hide(&request.TransactionalID); err != nil {
		return nil, err
	}
	// As with a broker, one refused topic keeps all of them out of the transaction.
	refusal, anyHidden := kmsg.NewPtrAddPartitionsToTxnResponse(), false
	for _, topic := range request.Topics {
		answer, code := kmsg.AddPartitionsToTxnResponseTopic{Topic: topic.Topic}, kerr.OperationNotAttempted.Code
		if s.rights.Writes.ByAlias(topic.Topic) == nil {
			code, anyHidden = hiddenTopic, true
		}
		for _, partition := range topic.Partitions {
			answer.Partitions = append(answer.Partitions, kmsg.AddPartitionsToTxnResponseTopicPartition{Partition: partition, ErrorCode: code})
		}
		refusal.Topics = append(refusal.Topics, answer)
	}
	if anyHidden {
		return refusal, nil
	}

	toReal(s.rights.Writes, &request.Topics, func(t *kmsg.AddPartitionsToTxnRequestTopic) *string { return &t.Topic })
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	toAlias(s.rights.Writes, &response.Topics, func(t *kmsg.AddPartitionsToTxnResponseTopic) *string { return &t.Topic })
	return response, nil
}
