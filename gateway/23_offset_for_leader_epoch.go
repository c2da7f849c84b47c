package gateway

import "github.com/twmb/franz-go/pkg/kmsg"

// subscriberLeaderEpoch serves the check for truncation that consumers make after a leader change.
func subscriberLeaderEpoch(s subscriber, request *kmsg.OffsetForLeaderEpochRequest) (*kmsg.OffsetForLeaderEpochResponse, error) {
	request.ReplicaID = consumerReplicaID
	hidden := toReal(s.rights.Reads, &request.Topics, func(t *kmsg.OffsetForLeaderEpochRequestTopic) *string { return &t.Topic })
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	toAlias(s.rights.Reads, &response.Topics, func(t *kmsg.OffsetForLeaderEpochResponseTopic) *string { return &t.Topic })
	for _, topic := range hidden {
		refused := kmsg.OffsetForLeaderEpochResponseTopic{Topic: topic.Topic}
		for _, p := range topic.Partitions {
			refused.Partitions = append(refused.Partitions, kmsg.OffsetForLeaderEpochResponseTopicPartition{
				Partition: p.Partition, ErrorCode: hiddenTopic, LeaderEpoch: -1, EndOffset: -1,
			})
		}
		response.Topics = append(response.Topics, refused)
	}
	return response, nil
}
