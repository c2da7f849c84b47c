package gateway

import "github.com/twmb/franz-go/pkg/kmsg"

// subscriberEndTxn needs no produce option, so that a producer which has just lost its own can still abort.
func subscriberEndTxn(s subscriber, request *kmsg.EndTxnRequest) (*kmsg.EndTxnResponse, error) {
	if err := s.hide(&request.TransactionalID); err != nil {
		return nil, err
	}
	return request.RequestWith(s.ctx, s)
}
