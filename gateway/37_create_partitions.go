package gateway

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/guardrail"
)

func guardedCreatePartitions(s *session, request *kmsg.CreatePartitionsRequest) (response *kmsg.CreatePartitionsResponse, err error) {
	type (
		item   = kmsg.CreatePartitionsRequestTopic
		result = kmsg.CreatePartitionsResponseTopic
	)
	response = kmsg.NewPtrCreatePartitionsResponse()
	response.Topics, err = guard[item, result]{
		api:      kmsg.CreatePartitions,
		identify: func(t item) resourceKey { return topicKey(t.Topic) },
		outcome:  func(r result) (resourceKey, int16) { return topicKey(r.Topic), r.ErrorCode },
		describe: func(t item) (guardrail.Request, error) {
			return guardrail.CreatePartitions{Name: t.Topic, Count: t.Count}, nil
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
			return result{Topic: t.Topic, ErrorCode: code, ErrorMessage: message}
		},
	}.run(s, request.Topics)
	return response, err
}
