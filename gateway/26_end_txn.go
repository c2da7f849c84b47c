package gateway

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// subscriberEndTxn lets a producer that has lost its last produce option abort, but not commit.
func subscriberEndTxn(s subscriber, request *kmsg.EndTxnRequest) (*kmsg.EndTxnResponse, error) {
	if request.Commit && s.rights.Writes.Empty() {
		return &kmsg.EndTxnResponse{ErrorCode: kerr.TransactionalIDAuthorizationFailed.Code, ProducerID: -1, ProducerEpoch: -1}, nil
	}
	if err := s.hide(&request.TransactionalID); err != nil {
		return nil, err
	}
	return request.RequestWith(s.ctx, s)
}
