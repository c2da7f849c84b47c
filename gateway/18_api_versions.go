package gateway

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// apiVersions advertises what both the broker and the table have.
func apiVersions(s *session, _ *kmsg.ApiVersionsRequest) (*kmsg.ApiVersionsResponse, error) {
	broker, err := s.brokers.apiVersions(s.ctx, &s.node)
	if err != nil {
		return nil, err
	}
	response := kmsg.NewPtrApiVersionsResponse()
	response.SupportedFeatures = broker.SupportedFeatures
	response.FinalizedFeatures, response.FinalizedFeaturesEpoch = broker.FinalizedFeatures, broker.FinalizedFeaturesEpoch
	for _, theirs := range broker.ApiKeys {
		ours, listed := apis[kmsg.Key(theirs.ApiKey)]
		overlap := kmsg.ApiVersionsResponseApiKey{ApiKey: theirs.ApiKey, MinVersion: max(ours.min, theirs.MinVersion), MaxVersion: min(ours.max, theirs.MaxVersion)}
		if !listed || overlap.MinVersion > overlap.MaxVersion {
			continue
		}
		if theirs.ApiKey == kmsg.Produce.Int16() || theirs.ApiKey == kmsg.SASLHandshake.Int16() {
			// As Kafka 4 does. Unless it sees version 0 of these, librdkafka does without compression, or SASL.
			overlap.MinVersion = 0
		}
		response.ApiKeys = append(response.ApiKeys, overlap)
	}
	return response, nil
}

// unsupportedAPIVersions answers a request that is too new in the layout of
// version 0, which every client reads, so that it can ask again.
func unsupportedAPIVersions(s *session, f *frame) error {
	if _, err := s.in.Discard(f.size); err != nil {
		return err
	}
	if err := s.awaitRelay(); err != nil {
		return err
	}
	ours := apis[kmsg.ApiVersions]
	return f.respond(s.socket, &kmsg.ApiVersionsResponse{
		ErrorCode: kerr.UnsupportedVersion.Code,
		ApiKeys:   []kmsg.ApiVersionsResponseApiKey{{ApiKey: f.key, MinVersion: ours.min, MaxVersion: ours.max}},
	})
}
