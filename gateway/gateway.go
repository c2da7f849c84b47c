package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/gateway/policy"
	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/poll"
	"sluice.local/terraform-provider-sluice/internal/setting"
)

const (
	drainTimeout = 5 * time.Second
	acceptPause  = 100 * time.Millisecond
)

// Options are the gateway's settings.
type Options struct {
	// Listen is where clients bootstrap. Broker N is served on its port + 1 + N - FirstBrokerID.
	Listen        string
	FirstBrokerID int32
	// AdvertisedHost is what clients are told to dial. By default it is Listen's host.
	AdvertisedHost string
	// AllowPlaintext lets Listen be an address other than loopback.
	AllowPlaintext bool
	// Admin is where /healthz and /readyz are served, if anywhere.
	Admin   string
	KeysDir string

	Kafka  kafka.Config
	Bundle setting.Values
	Log    *slog.Logger
}

type gateway struct {
	log      *slog.Logger
	kafka    kafka.Config
	client   *kgo.Client // signed in as the gateway
	policies *policy.Follower
	brokers  *brokers

	accepting context.Context // ends when the gateway starts to drain
	serving   context.Context // ends when it gives up on what is in flight
	running   sync.WaitGroup
}

// Run serves until ctx ends, then answers the requests in flight and returns.
func Run(ctx context.Context, options Options) error {
	ports, err := newPortMap(options)
	if err != nil {
		return err
	}
	client, err := options.Kafka.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	store, err := bundle.Open(options.Bundle, func() (kafka.Config, *kgo.Client, error) { return options.Kafka, client, nil })
	if err != nil {
		return err
	}
	defer store.Close()
	policies, err := policy.Load(ctx, store, policy.Keys(options.KeysDir), options.Log.With("module", "bundle"))
	if err != nil {
		return err
	}

	g := &gateway{log: options.Log, kafka: options.Kafka, client: client, policies: policies}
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
	go policies.Follow(g.serving)
	g.brokers = newBrokers(options.Kafka, client, ports, g.listen)
	if err := errors.Join(g.brokers.discover(ctx), g.listen(options.Listen, anyBroker)); err != nil {
		return err
	}
	g.running.Go(func() { g.brokers.watch(g.accepting, g.log) })
	if err := g.serveAdmin(options.Admin); err != nil {
		return err
	}
	g.log.Info("serving", "listen", options.Listen, "admin", options.Admin)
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
				g.log.Error("cannot accept a connection", "error", err)
				_ = poll.Sleep(g.accepting, acceptPause)
			}
		}
	})
	return nil
}
