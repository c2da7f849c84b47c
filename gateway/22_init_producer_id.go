package gateway

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// noProducerID makes a subscriber's producer fail at once, where a closed connection would have it retry.
func noProducerID(*session, *kmsg.InitProducerIDRequest) (*kmsg.InitProducerIDResponse, error) {
	return &kmsg.InitProducerIDResponse{ErrorCode: kerr.ClusterAuthorizationFailed.Code, ProducerID: -1, ProducerEpoch: -1}, nil
}
