package gateway

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func subscriberInitProducerID(s subscriber, request *kmsg.InitProducerIDRequest) (*kmsg.InitProducerIDResponse, error) {
	if s.rights.Writes.Empty() {
		return &kmsg.InitProducerIDResponse{ErrorCode: kerr.ClusterAuthorizationFailed.Code, ProducerID: -1, ProducerEpoch: -1}, nil
	}
	if err := s.hide(request.TransactionalID); err != nil {
		return nil, err
	}
	return request.RequestWith(s.ctx, s)
}
