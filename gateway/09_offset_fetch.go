package gateway

import "github.com/twmb/franz-go/pkg/kmsg"

// From this version a request names a list of groups.
const offsetFetchBatchVersion = 8

func subscriberOffsetFetch(s subscriber, request *kmsg.OffsetFetchRequest) (*kmsg.OffsetFetchResponse, error) {
	if request.Version >= offsetFetchBatchVersion {
		return fetchGroupsOffsets(s, request)
	}
	if err := s.hide(&request.Group); err != nil {
		return nil, err
	}
	hidden := toReal(s.rights.Reads, &request.Topics, func(t *kmsg.OffsetFetchRequestTopic) *string { return &t.Topic })
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	toAlias(s.rights.Reads, &response.Topics, func(t *kmsg.OffsetFetchResponseTopic) *string { return &t.Topic })
	for _, topic := range hidden {
		response.Topics = append(response.Topics, kmsg.OffsetFetchResponseTopic{
			Topic: topic.Topic, Partitions: hiddenOffsets[kmsg.OffsetFetchResponseTopicPartition](topic.Partitions),
		})
	}
	return response, nil
}

func fetchGroupsOffsets(s subscriber, request *kmsg.OffsetFetchRequest) (*kmsg.OffsetFetchResponse, error) {
	hidden := map[string][]kmsg.OffsetFetchRequestGroupTopic{}
	for i := range request.Groups {
		group := &request.Groups[i]
		if err := s.hide(&group.Group); err != nil {
			return nil, err
		}
		hidden[group.Group] = toReal(s.rights.Reads, &group.Topics, func(t *kmsg.OffsetFetchRequestGroupTopic) *string { return &t.Topic })
	}
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	for i := range response.Groups {
		group := &response.Groups[i]
		toAlias(s.rights.Reads, &group.Topics, func(t *kmsg.OffsetFetchResponseGroupTopic) *string { return &t.Topic })
		for _, topic := range hidden[group.Group] {
			group.Topics = append(group.Topics, kmsg.OffsetFetchResponseGroupTopic{
				Topic: topic.Topic, Partitions: hiddenOffsets[kmsg.OffsetFetchResponseGroupTopicPartition](topic.Partitions),
			})
		}
		s.reveal(&group.Group)
	}
	return response, nil
}

func hiddenOffsets[P kmsg.OffsetFetchResponseTopicPartition | kmsg.OffsetFetchResponseGroupTopicPartition](ids []int32) []P {
	partitions := make([]P, len(ids))
	for i, id := range ids {
		partitions[i] = P(kmsg.OffsetFetchResponseTopicPartition{Partition: id, Offset: -1, LeaderEpoch: -1, Metadata: new(""), ErrorCode: hiddenTopic})
	}
	return partitions
}
