package gateway

import "github.com/twmb/franz-go/pkg/kmsg"

func subscriberAddOffsetsToTxn(s subscriber, request *kmsg.AddOffsetsToTxnRequest) (*kmsg.AddOffsetsToTxnResponse, error) {
	if err := s.hide(&request.TransactionalID, &request.Group); err != nil {
		return nil, err
	}
	return request.RequestWith(s.ctx, s)
}
