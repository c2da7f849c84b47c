package gateway

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/guardrail"
)

func guardedCreateTopics(s *session, request *kmsg.CreateTopicsRequest) (response *kmsg.CreateTopicsResponse, err error) {
	type (
		item   = kmsg.CreateTopicsRequestTopic
		config = kmsg.CreateTopicsRequestTopicConfig
		result = kmsg.CreateTopicsResponseTopic
	)
	response = kmsg.NewPtrCreateTopicsResponse()
	response.Topics, err = guard[item, result]{
		api:      kmsg.CreateTopics,
		identify: func(t item) resourceKey { return topicKey(t.Topic) },
		outcome:  func(r result) (resourceKey, int16) { return topicKey(r.Topic), r.ErrorCode },
		describe: func(t item) (guardrail.Request, error) {
			return guardrail.CreateTopic{
				Name: t.Topic, Partitions: t.NumPartitions, ReplicationFactor: t.ReplicationFactor, Assignments: t.ReplicaAssignment,
				Configs: settingsOf(t.Configs, func(c config) (string, *string) { return c.Name, c.Value }),
			}, nil
		},
		override: func(t *item, key, value string) {
			t.Configs = append(slices.DeleteFunc(t.Configs, func(c config) bool { return c.Name == key }), config{Name: key, Value: &value})
		},
		send: func(topics []item, dryRun bool) ([]result, error) {
			part := *request
			part.Topics, part.ValidateOnly = topics, dryRun || request.ValidateOnly
			answer, err := part.RequestWith(s.ctx, s)
			if err != nil {
				return nil, err
			}
			response.ThrottleMillis = answer.ThrottleMillis
			return answer.Topics, nil
		},
		fail: func(t item, code int16, message *string) result {
			return result{Topic: t.Topic, ErrorCode: code, ErrorMessage: message, NumPartitions: -1, ReplicationFactor: -1}
		},
	}.run(s, request.Topics)
	return response, err
}

// settingsOf reads a request's settings as a broker does: of a repeated key the last wins, and null is no value.
func settingsOf[Config any](configs []Config, read func(Config) (key string, value *string)) map[string]string {
	settings := make(map[string]string, len(configs))
	for _, config := range configs {
		if key, value := read(config); value != nil {
			settings[key] = *value
		} else {
			delete(settings, key)
		}
	}
	return settings
}

// subscriberCreateTopics answers the clients that try to create a topic before they use it.
func subscriberCreateTopics(_ subscriber, request *kmsg.CreateTopicsRequest) (*kmsg.CreateTopicsResponse, error) {
	response := kmsg.NewPtrCreateTopicsResponse()
	for _, topic := range request.Topics {
		response.Topics = append(response.Topics, kmsg.CreateTopicsResponseTopic{Topic: topic.Topic, ErrorCode: hiddenTopic, NumPartitions: -1, ReplicationFactor: -1})
	}
	return response, nil
}
