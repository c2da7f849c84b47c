package gateway

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Before this version a request has no flag against creating the topics that it names.
const metadataCreationFlagVersion = 4

func relayedMetadata(s *session, request *kmsg.MetadataRequest) (*kmsg.MetadataResponse, error) {
	upgradeMetadata(request)
	if s.policies.Current().Guardrails.GuardsTopics() {
		request.AllowAutoTopicCreation = false
	}
	return s.metadata(request)
}

func subscriberMetadata(s subscriber, request *kmsg.MetadataRequest) (*kmsg.MetadataResponse, error) {
	upgradeMetadata(request)
	upstream := &kmsg.MetadataRequest{Version: request.Version, Topics: []kmsg.MetadataRequestTopic{}}
	listing := request.Topics == nil
	if listing {
		for view := range s.rights.Views() {
			upstream.Topics = append(upstream.Topics, kmsg.MetadataRequestTopic{Topic: &view.Topic})
		}
	}
	var refused []kmsg.MetadataResponseTopic
	for _, topic := range request.Topics {
		failed := kmsg.NewMetadataResponseTopic()
		if topic.Topic == nil || topic.TopicID != [16]byte{} {
			failed.TopicID, failed.Topic, failed.ErrorCode = topic.TopicID, topic.Topic, kerr.UnknownTopicID.Code
			refused = append(refused, failed)
		} else if view := s.rights.ByAlias(*topic.Topic); view == nil {
			failed.Topic, failed.ErrorCode = topic.Topic, hiddenTopic
			refused = append(refused, failed)
		} else {
			upstream.Topics = append(upstream.Topics, kmsg.MetadataRequestTopic{Topic: &view.Topic})
		}
	}

	response, err := s.metadata(upstream)
	if err != nil {
		return nil, err
	}
	response.Topics = slices.DeleteFunc(response.Topics, func(t kmsg.MetadataResponseTopic) bool {
		return t.Topic == nil || listing && t.ErrorCode == kerr.UnknownTopicOrPartition.Code
	})
	toAlias(s, &response.Topics, func(t *kmsg.MetadataResponseTopic) *string { return t.Topic })
	response.Topics = append(response.Topics, refused...)
	return response, nil
}

// upgradeMetadata restates an old request in the first version that can forbid creation.
func upgradeMetadata(request *kmsg.MetadataRequest) {
	if request.Version == 0 && len(request.Topics) == 0 {
		request.Topics = nil // all topics
	}
	if request.Version < metadataCreationFlagVersion {
		request.Version, request.AllowAutoTopicCreation = metadataCreationFlagVersion, true
	}
}

func (s *session) metadata(request *kmsg.MetadataRequest) (*kmsg.MetadataResponse, error) {
	response, err := request.RequestWith(s.ctx, s)
	if err != nil {
		return nil, err
	}
	return response, disguiseAll(s.brokers, response.Brokers, func(b *kmsg.MetadataResponseBroker) (int32, *string, *int32) {
		return b.NodeID, &b.Host, &b.Port
	})
}
