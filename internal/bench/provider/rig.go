package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/bench/proxy"
	"sluice.local/terraform-provider-sluice/internal/poll"
	"sluice.local/terraform-provider-sluice/internal/testbed"
)

const (
	settleTimeout = 2 * time.Minute
	crowdBatch    = 250
)

// rig is a broker behind the proxy, and the programs that run against it.
type rig struct {
	options
	terraform string
	mirror    string
	kafka     *testbed.Kafka
	proxy     *proxy.Proxy
	admin     *kadm.Client
	cycles    int
	cleanups  []func()
}

// newRig returns a rig to stop even when it fails.
func newRig(ctx context.Context, o options) (*rig, error) {
	r := &rig{options: o}
	if err := r.install(ctx); err != nil {
		return r, err
	}
	return r, r.startBroker(ctx)
}

func (r *rig) stop() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
}

func (r *rig) install(ctx context.Context) error {
	dir, err := testbed.NewTempDir("bench")
	if err != nil {
		return err
	}
	r.cleanups = append(r.cleanups, dir.Remove)
	if r.terraform, err = testbed.Terraform(ctx); err != nil {
		return err
	}
	if r.mirror, err = testbed.BuildProvider(ctx, dir.Path); err != nil {
		return err
	}
	if r.peer != "" {
		err = installPeer(r.mirror, r.peer)
	}
	return errors.Join(err, testbed.BuildPlugin(ctx, r.mirror, floor.source, "internal/bench/floor"))
}

func (r *rig) startBroker(ctx context.Context) (err error) {
	if r.proxy, err = proxy.Listen(); err != nil {
		return err
	}
	r.cleanups = append(r.cleanups, r.proxy.Close)
	if r.kafka, err = testbed.StartKafka(ctx, testbed.KafkaOptions{Advertised: []string{r.proxy.Address()}}); err != nil {
		return err
	}
	r.cleanups = append(r.cleanups, r.kafka.Stop)
	go r.proxy.Serve(r.kafka.Bootstrap[0])

	// This client dials the broker itself, so that its requests are not counted.
	client, err := r.kafka.Client(r.kafka.Admin, kgo.Dialer(func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, r.kafka.Bootstrap[0])
	}))
	if err != nil {
		return err
	}
	r.admin = kadm.NewClient(client)
	r.cleanups = append(r.cleanups, client.Close)
	return nil
}

// topicsWith lists the topics whose names have the prefix.
func (r *rig) topicsWith(ctx context.Context, prefix string) ([]string, error) {
	// WithAuthorizedOps gets past kadm's cache.
	listed, err := r.admin.ListTopics(kadm.WithAuthorizedOps(ctx))
	return slices.DeleteFunc(listed.Names(), func(name string) bool { return !strings.HasPrefix(name, prefix) }), err
}

// await waits until exactly that many topics have the prefix, all with the given retention.
func (r *rig) await(ctx context.Context, prefix string, want int, retention string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, settleTimeout, fmt.Errorf("the broker does not have %d topics %s* with retention.ms %s", want, prefix, retention))
	defer cancel()
	return poll.Until(ctx, func() (bool, error) {
		names, err := r.topicsWith(ctx, prefix)
		if err != nil || len(names) != want {
			return false, err
		}
		// In parts, since each topic's reply has all of its settings.
		for part := range slices.Chunk(names, crowdBatch) {
			described, err := r.admin.DescribeTopicConfigs(ctx, part...)
			if err != nil || slices.ContainsFunc(described, func(topic kadm.ResourceConfig) bool { return !hasRetention(topic, retention) }) {
				return false, err
			}
		}
		return true, nil
	})
}

func hasRetention(topic kadm.ResourceConfig, retention string) bool {
	return slices.ContainsFunc(topic.Configs, func(c kadm.Config) bool { return c.Key == "retention.ms" && c.MaybeValue() == retention })
}

func (r *rig) addCrowd(ctx context.Context) error {
	log.Printf("creating %d other topics", r.crowd)
	const prefix = "crowd-"
	names := make([]string, r.crowd)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i)
	}
	for part := range slices.Chunk(names, crowdBatch) {
		created, err := r.admin.CreateTopics(ctx, 1, 1, map[string]*string{"retention.ms": new(firstRetention)}, part...)
		if err := errors.Join(err, created.Error()); err != nil {
			return err
		}
	}
	if err := r.await(ctx, prefix, r.crowd, firstRetention); err != nil {
		return err
	}
	// The broker lists a topic before it has made its log, and has offsets only afterwards.
	ctx, cancel := context.WithTimeoutCause(ctx, settleTimeout, errors.New("the broker does not serve all of the other topics; try a smaller -crowd"))
	defer cancel()
	return poll.Until(ctx, func() (bool, error) {
		offsets, err := r.admin.ListEndOffsets(ctx, names...)
		return err == nil && offsets.Error() == nil, nil
	})
}

func (r *rig) removeTopics(ctx context.Context, prefix string) error {
	names, err := r.topicsWith(ctx, prefix)
	if err != nil || len(names) == 0 {
		return err
	}
	deleted, err := r.admin.DeleteTopics(ctx, names...)
	return errors.Join(err, deleted.Error(), r.await(ctx, prefix, 0, ""))
}
