package kafka

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"sluice.local/terraform-provider-sluice/internal/poll"
)

// AwaitBrokers waits until a change shows on every live broker. The controller
// acknowledges a change before the brokers have heard of it.
func AwaitBrokers(ctx context.Context, client *kgo.Client, shows func(*kgo.Broker) (bool, error)) error {
	brokers := client.DiscoveredBrokers()
	if len(brokers) == 0 {
		if _, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}).RequestWith(ctx, client); err != nil {
			return err
		}
		brokers = client.DiscoveredBrokers()
	}
	var group errgroup.Group
	for _, broker := range brokers {
		group.Go(func() error {
			return poll.Until(ctx, func() (bool, error) {
				done, err := shows(broker)
				if _, answered := errors.AsType[*kerr.Error](err); err != nil && !answered {
					// A broker that is down catches up before it serves anyone.
					return true, ctx.Err()
				}
				return done, err
			})
		})
	}
	return group.Wait()
}

// KnowsTopic reports whether a broker lists the topic. It never creates it.
func KnowsTopic(ctx context.Context, broker kmsg.Requestor, topic string) (bool, error) {
	response, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}).RequestWith(ctx, broker)
	if err != nil || len(response.Topics) == 0 {
		return false, err
	}
	if err := kerr.ErrorForCode(response.Topics[0].ErrorCode); !kerr.IsRetriable(err) {
		return err == nil, err
	}
	return false, nil
}
