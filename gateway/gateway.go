package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/gateway/policy"
	"sluice.local/terraform-provider-sluice/gateway/signin"
	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/poll"
)

const (
	drainTimeout = 5 * time.Second
	acceptPause  = 100 * time.Millisecond
)

type gateway struct {
	logs           logs
	kafka          kafka.Config
	client         *kgo.Client // signed in as the gateway
	policies       *policy.Follower
	brokers        *brokers
	metrics        *metrics
	tls            *tls.Config // nil for plaintext
	issuers        signin.Issuers
	allowAnonymous bool

	accepting context.Context // ends when the gateway starts to drain
	serving   context.Context // ends when it gives up on what is in flight
	running   sync.WaitGroup
}

// Run serves until ctx ends, then answers the requests in flight and returns.
func Run(ctx context.Context, options Options) error {
	g := &gateway{logs: options.logs, kafka: options.kafka, issuers: options.issuers, tls: options.tls, allowAnonymous: options.allowAnonymous}
	client, err := options.kafka.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	store, err := bundle.Open(options.bundle, func() (kafka.Config, *kgo.Client, error) { return options.kafka, client, nil })
	if err != nil {
		return err
	}
	defer store.Close()
	if g.policies, err = policy.Load(ctx, store, policy.Keys(options.keysDir), g.logs.bundle); err != nil {
		return err
	}
	g.client, g.metrics = client, newMetrics(g.policies)

	var stopAccepting, stopServing context.CancelFunc
	g.accepting, stopAccepting = context.WithCancel(ctx)
	g.serving, stopServing = context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		stopAccepting()
		impatience := time.AfterFunc(drainTimeout, stopServing)
		g.running.Wait()
		impatience.Stop()
		stopServing()
	}()

	// Revocations keep arriving while requests drain.
	go g.policies.Follow(g.serving)
	g.brokers = newBrokers(options.kafka, client, options.ports, g.listen)
	if err := errors.Join(g.brokers.discover(ctx), g.listen(options.ports.listen, anyBroker)); err != nil {
		return err
	}
	g.running.Go(func() { g.brokers.watch(g.accepting, g.logs.gateway) })
	if err := g.serveAdmin(options.admin); err != nil {
		return err
	}
	g.logs.gateway.Info("serving", "listen", options.ports.listen, "admin", options.admin)
	<-ctx.Done()
	return nil
}

// listen serves one broker, or anyBroker, at address.
func (g *gateway) listen(address string, node int32) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; the gateway needs the --listen port and one more per broker id", err)
	}
	context.AfterFunc(g.accepting, func() { _ = listener.Close() })
	g.running.Go(func() {
		for g.accepting.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				g.running.Go(func() { g.serve(conn, node) })
			} else if !errors.Is(err, net.ErrClosed) {
				g.logs.gateway.Error("cannot accept a connection", "error", err)
				_ = poll.Sleep(g.accepting, acceptPause)
			}
		}
	})
	return nil
}
