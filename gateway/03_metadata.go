package gateway

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/gateway/policy"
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
	views := slices.Concat(s.rights.Reads.All(), s.rights.Writes.All())
	// An id is resolved by comparing it with those of all the subscriber's topics, never by the broker.
	if request.Topics != nil && !slices.ContainsFunc(request.Topics, asksByID) {
		names := map[string]bool{}
		for _, topic := range request.Topics {
			names[*topic.Topic] = true
		}
		views = slices.DeleteFunc(views, func(view *policy.View) bool { return !names[view.Alias] })
	}
	response, err := s.metadataOf(views, request.Version)
	if err != nil {
		return nil, err
	}
	if request.Topics == nil {
		response.Topics = slices.DeleteFunc(response.Topics, func(t kmsg.MetadataResponseTopic) bool { return t.ErrorCode == kerr.UnknownTopicOrPartition.Code })
	} else {
		response.Topics = answerTopics(request.Topics, response.Topics)
	}
	return response, nil
}

// answerTopics picks what was asked for from what is visible, and refuses the rest.
func answerTopics(asked []kmsg.MetadataRequestTopic, visible []kmsg.MetadataResponseTopic) (answers []kmsg.MetadataResponseTopic) {
	byAlias, byID := map[string]kmsg.MetadataResponseTopic{}, map[[16]byte]kmsg.MetadataResponseTopic{}
	for _, topic := range visible {
		byAlias[*topic.Topic], byID[topic.TopicID] = topic, topic
	}
	delete(byID, noTopicID)
	answered := map[string]bool{} // or a small request could ask for a huge response
	for _, one := range asked {
		topic, found := byID[one.TopicID]
		refusal := kmsg.NewMetadataResponseTopic()
		refusal.Topic, refusal.TopicID, refusal.ErrorCode = one.Topic, one.TopicID, kerr.UnknownTopicID.Code
		if !asksByID(one) {
			topic, found = byAlias[*one.Topic]
			refusal.ErrorCode = hiddenTopic
		}
		if !found {
			answers = append(answers, refusal)
		} else if !answered[*topic.Topic] {
			answers, answered[*topic.Topic] = append(answers, topic), true
		}
	}
	return answers
}

var noTopicID [16]byte

func asksByID(topic kmsg.MetadataRequestTopic) bool {
	return topic.Topic == nil || topic.TopicID != noTopicID
}

// metadataOf describes each view as a topic of its own.
func (s subscriber) metadataOf(views []*policy.View, version int16) (*kmsg.MetadataResponse, error) {
	request := &kmsg.MetadataRequest{Version: version, Topics: []kmsg.MetadataRequestTopic{}}
	viewsOf := map[string][]*policy.View{}
	for _, view := range views {
		if viewsOf[view.Topic] = append(viewsOf[view.Topic], view); len(viewsOf[view.Topic]) == 1 {
			request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &view.Topic})
		}
	}
	response, err := s.metadata(request)
	if err != nil {
		return nil, err
	}
	described := response.Topics
	response.Topics = nil
	for _, topic := range described {
		if topic.Topic == nil {
			continue
		}
		for _, view := range viewsOf[*topic.Topic] {
			shown := topic
			shown.Topic, shown.TopicID = &view.Alias, view.TopicID(topic.TopicID)
			response.Topics = append(response.Topics, shown)
		}
	}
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
