package gateway

import (
	"errors"
	"log/slog"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/guardrail"
)

// From this version a response can carry a new leader's address.
const produceEndpointsVersion = 10

// guardedProduce judges what precedes the records, and streams those unread.
func guardedProduce(s *session, f *frame) error {
	produce, err := peekProduce(f)
	if err != nil {
		return err
	}
	verdict := s.policies.Current().Guardrails.Judge(s.situation(), produce)
	s.audit(slog.LevelDebug, kmsg.Produce, produce, verdict)

	switch {
	case verdict.Blocked():
		return decoded(func(_ *session, request *kmsg.ProduceRequest) (*kmsg.ProduceResponse, error) {
			return refuseProduce(request, kerr.PolicyViolation, verdict.Refusal())
		})(s, f)
	case produce.Acks == 0:
		return s.forward(f)
	case f.version < produceEndpointsVersion:
		return relayed(s, f)
	}
	response := &kmsg.ProduceResponse{Version: f.version}
	return s.relayFrame(f, expectation{f.correlationID, response, func() error {
		return disguiseAll(s.brokers, response.Brokers, func(b *kmsg.ProduceResponseBroker) (int32, *string, *int32) {
			return b.NodeID, &b.Host, &b.Port
		})
	}})
}

func peekProduce(f *frame) (guardrail.Produce, error) {
	body := kbin.Reader{Src: f.head[f.headerSize:]}
	readID := body.NullableString
	if f.request.IsFlexible() {
		readID = body.CompactNullableString
	}
	var produce guardrail.Produce
	if id := readID(); id != nil {
		produce.TransactionalID = *id
	}
	if produce.Acks, produce.TimeoutMillis = body.Int16(), body.Int32(); !body.Ok() {
		return produce, errMalformed
	}
	return produce, nil
}

func readOnlyProduce(_ *session, request *kmsg.ProduceRequest) (*kmsg.ProduceResponse, error) {
	return refuseProduce(request, kerr.TopicAuthorizationFailed, "Subscribers can only read")
}

func refuseProduce(request *kmsg.ProduceRequest, cause *kerr.Error, message string) (*kmsg.ProduceResponse, error) {
	if request.Acks == 0 {
		// The client expects no response, so a broker too reports the failure by hanging up.
		return nil, errors.New(message)
	}
	response := kmsg.NewPtrProduceResponse()
	for _, topic := range request.Topics {
		refused := kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
		for _, p := range topic.Partitions {
			partition := kmsg.NewProduceResponseTopicPartition()
			partition.Partition, partition.BaseOffset = p.Partition, -1
			partition.ErrorCode, partition.ErrorMessage = cause.Code, &message
			refused.Partitions = append(refused.Partitions, partition)
		}
		response.Topics = append(response.Topics, refused)
	}
	return response, nil
}
