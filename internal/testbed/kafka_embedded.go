package testbed

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kfake"
)

// StartEmbeddedKafka starts kfake in this process, and needs nothing but Go.
// It has one broker and Kafka's defaults for new topics, unless the options
// say otherwise.
func StartEmbeddedKafka(ctx context.Context, options ...kfake.Opt) (*Kafka, error) {
	k, err := newKafka(DefaultKafkaVersion)
	if err != nil {
		return nil, err
	}
	k.Fake, err = kfake.NewCluster(append([]kfake.Opt{
		kfake.NumBrokers(1),
		kfake.DefaultNumPartitions(1),
		kfake.AllowAutoTopicCreation(),
		kfake.EnableSASL(),
		kfake.EnableACLs(),
		kfake.Superuser("SCRAM-SHA-512", k.Admin.Username, k.Admin.Password),
		kfake.Superuser("SCRAM-SHA-256", k.Admin.Username, k.Admin.Password),
		kfake.Superuser("PLAIN", k.Admin.Username, k.Admin.Password),
	}, options...)...)
	if err == nil {
		k.Bootstrap = k.Fake.ListenAddrs()
		err = ctx.Err()
	}
	if err != nil {
		k.Stop()
		return nil, fmt.Errorf("starting embedded Kafka: %w", err)
	}
	return k, nil
}
