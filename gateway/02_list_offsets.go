package gateway

import "github.com/twmb/franz-go/pkg/kmsg"

// consumerReplicaID marks a request as a consumer's. Any other id is shown what is not committed yet.
const consumerReplicaID = -1

func subscriberListOffsets(s subscriber, request *kmsg.ListOffsetsRequest) (*kmsg.ListOffsetsResponse, error) {
	request.ReplicaID = consumerReplicaID
	hidden := toReal(s.rights.Reads, &request.Topics, func(t *kmsg.ListOffsetsRequestTopic) *string { return &t.Topic })
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	toAlias(s.rights.Reads, &response.Topics, func(t *kmsg.ListOffsetsResponseTopic) *string { return &t.Topic })
	for _, topic := range hidden {
		refused := kmsg.ListOffsetsResponseTopic{Topic: topic.Topic}
		for _, p := range topic.Partitions {
			refused.Partitions = append(refused.Partitions, kmsg.ListOffsetsResponseTopicPartition{
				Partition: p.Partition, ErrorCode: hiddenTopic, Timestamp: -1, Offset: -1, LeaderEpoch: -1,
			})
		}
		response.Topics = append(response.Topics, refused)
	}
	return response, nil
}
