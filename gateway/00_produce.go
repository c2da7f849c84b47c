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

// guardedProduce refuses what a guardrail blocks, judging only what precedes the records.
func guardedProduce(allowed handler) handler {
	return func(s *session, f *frame) error {
		produce, err := peekProduce(f)
		if err != nil {
			return err
		}
		verdict := s.policies.Current().Guardrails.Judge(s.situation(), produce)
		if s.audit(slog.LevelDebug, kmsg.Produce, produce, verdict); !verdict.Blocked() {
			f.unanswered = produce.Acks == 0
			return allowed(s, f)
		}
		return decoded(func(_ *session, request *kmsg.ProduceRequest) (*kmsg.ProduceResponse, error) {
			if request.Acks == 0 {
				return nil, errors.New(verdict.Refusal()) // as with a broker, hanging up is the only way to tell
			}
			return &kmsg.ProduceResponse{Topics: refuseProduce(request.Topics, kerr.PolicyViolation.Code, new(verdict.Refusal()))}, nil
		})(s, f)
	}
}

// relayedProduce streams the records unread.
func relayedProduce(s *session, f *frame) error {
	switch {
	case f.unanswered:
		return s.forward(f)
	case f.version < produceEndpointsVersion:
		return relayed(s, f)
	}
	response := &kmsg.ProduceResponse{Version: f.version}
	return s.relayFrame(f, response, func() error { return s.disguiseLeaders(response) })
}

func (g *gateway) disguiseLeaders(response *kmsg.ProduceResponse) error {
	return disguiseAll(g.brokers, response.Brokers, func(b *kmsg.ProduceResponseBroker) (int32, *string, *int32) {
		return b.NodeID, &b.Host, &b.Port
	})
}

func subscriberProduce(s subscriber, request *kmsg.ProduceRequest) (response *kmsg.ProduceResponse, err error) {
	if err := s.hide(request.TransactionID); err != nil {
		return nil, err
	}
	hidden := toReal(s.rights.Writes, &request.Topics, func(t *kmsg.ProduceRequestTopic) *string { return &t.Topic })
	switch {
	case request.Acks == 0 && len(hidden) > 0:
		return nil, errors.New("the subscriber has no produce option of that name")
	case request.Acks == 0:
		scrub(request)
		return nil, s.upstream.Send(s.ctx, request)
	case len(request.Topics) == 0:
		response = kmsg.NewPtrProduceResponse()
	default:
		if response, err = request.RequestWith(s.ctx, s); err != nil {
			return nil, err
		}
	}
	toAlias(s.rights.Writes, &response.Topics, func(t *kmsg.ProduceResponseTopic) *string { return &t.Topic })
	response.Topics = append(response.Topics, refuseProduce(hidden, hiddenTopic, nil)...)
	return response, s.disguiseLeaders(response)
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

// isMostlyRecords reports whether a Produce request is cheap to decode. Records
// are not copied, so the limit on decoded frames applies only to the rest.
func isMostlyRecords(body []byte, flexible bool) bool {
	in := kbin.Reader{Src: body}
	id, name, count, records, tags := in.UnsafeNullableString, in.UnsafeString, in.ArrayLen, in.NullableBytes, func() {}
	if flexible {
		id, name, count, records, tags = in.UnsafeCompactNullableString, in.UnsafeCompactString, in.CompactArrayLen, in.CompactNullableBytes, func() { kmsg.SkipTags(&in) }
	}
	id()
	in.Span(2 + 4) // acks and timeout
	rest := len(body)
	for range count() {
		name()
		for range count() {
			in.Int32()
			rest -= len(records())
			tags()
		}
		tags()
	}
	return in.Ok() && rest <= maxDecodedFrame
}

func refuseProduce(topics []kmsg.ProduceRequestTopic, code int16, message *string) (answers []kmsg.ProduceResponseTopic) {
	for _, topic := range topics {
		refused := kmsg.ProduceResponseTopic{Topic: topic.Topic}
		for _, p := range topic.Partitions {
			partition := kmsg.NewProduceResponseTopicPartition()
			partition.Partition, partition.BaseOffset, partition.ErrorCode, partition.ErrorMessage = p.Partition, -1, code, message
			refused.Partitions = append(refused.Partitions, partition)
		}
		answers = append(answers, refused)
	}
	return answers
}
