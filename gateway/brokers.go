package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/poll"
)

const (
	// anyBroker is what the bootstrap port serves.
	anyBroker int32 = -1

	discoveryInterval = 10 * time.Second
	versionsLifetime  = 10 * time.Second
	versionsTimeout   = 5 * time.Second
)

// brokers knows where each broker really is, and opens a port for each.
type brokers struct {
	config kafka.Config
	client *kgo.Client
	ports  portMap
	listen func(address string, node int32) error

	mu        sync.Mutex
	locations map[int32]location
	live      []int32
	versions  map[int32]knownVersions
}

// location is a broker's real address.
type location struct {
	address string
	// current ends when the broker is seen elsewhere. Its port here stays the same, so
	// clients cannot know, and the gateway has to end their connections to the old place.
	current context.Context
	leave   context.CancelFunc
}

type knownVersions struct {
	response *kmsg.ApiVersionsResponse
	expiry   time.Time
}

func newBrokers(config kafka.Config, client *kgo.Client, ports portMap, listen func(string, int32) error) *brokers {
	return &brokers{
		config: config, client: client, ports: ports, listen: listen,
		locations: map[int32]location{}, versions: map[int32]knownVersions{},
	}
}

// disguise replaces a broker's address in a response by the gateway's port for
// it, which is open by the time that this returns.
func (b *brokers) disguise(id int32, host *string, port *int32) error {
	if id < 0 { // a lookup that failed names no broker
		*host, *port = "", -1
		return nil
	}
	route, err := b.ports.route(id)
	if err != nil {
		return err
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	last, known := b.locations[id]
	if !known && route.listen != "" {
		if err := b.listen(route.listen, id); err != nil {
			return err
		}
	}
	if address := hostPort(*host, *port); address != last.address {
		if known {
			last.leave()
		}
		current, leave := context.WithCancel(context.Background())
		b.locations[id] = location{address, current, leave}
	}
	*host, *port = route.host, route.port
	return nil
}

// disguiseAll disguises each broker of a response's list.
func disguiseAll[Broker any](b *brokers, list []Broker, fields func(*Broker) (id int32, host *string, port *int32)) error {
	for i := range list {
		if err := b.disguise(fields(&list[i])); err != nil {
			return err
		}
	}
	return nil
}

func (b *brokers) discover(ctx context.Context) error {
	response, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}).RequestWith(ctx, b.client)
	if err != nil {
		return fmt.Errorf("listing the brokers: %w", err)
	}
	var live []int32
	var failures []error
	for _, broker := range response.Brokers {
		if err := b.disguise(broker.NodeID, &broker.Host, &broker.Port); err != nil {
			failures = append(failures, err)
		} else {
			live = append(live, broker.NodeID)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.live = live
	return errors.Join(failures...)
}

// watch opens ports for brokers that join, for the clients that heard of them from another gateway.
func (b *brokers) watch(ctx context.Context, log *slog.Logger) {
	for poll.Sleep(ctx, discoveryInterval) == nil {
		if err := b.discover(ctx); err != nil && ctx.Err() == nil {
			log.Warn("cannot serve every broker", "error", err)
		}
	}
}

// candidates returns the brokers that may stand for node, in the order to try them.
func (b *brokers) candidates(node int32) []int32 {
	if node != anyBroker {
		return []int32{node}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	ids := slices.Clone(b.live)
	rand.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	return ids
}

// reach calls try on the candidates for *node, and settles *node on the first that works.
func reach[T any](b *brokers, node *int32, try func(id int32, at location) (T, error)) (result T, err error) {
	err = errors.New("the cluster lists no broker")
	for _, id := range b.candidates(*node) {
		b.mu.Lock()
		at, known := b.locations[id]
		b.mu.Unlock()
		if !known {
			err = fmt.Errorf("the cluster has no broker %d", id)
		} else if result, err = try(id, at); err == nil {
			*node = id
			return result, nil
		}
	}
	return result, fmt.Errorf("cannot reach a broker: %w", err)
}

// dial connects for as long as ctx lasts and the broker stays where it is.
func (b *brokers) dial(ctx context.Context, config kafka.Config, node *int32) (*kafka.Conn, error) {
	return reach(b, node, func(_ int32, at location) (*kafka.Conn, error) {
		conn, err := config.Dial(ctx, at.address)
		if err != nil {
			return nil, err
		}
		forget := context.AfterFunc(at.current, func() { _ = conn.Close() })
		context.AfterFunc(ctx, func() {
			forget()
			_ = conn.Close()
		})
		return conn, nil
	})
}

// apiVersions returns what a broker speaks. The answer is shared for a while,
// so that clients which never sign in cost the brokers nothing.
func (b *brokers) apiVersions(ctx context.Context, node *int32) (*kmsg.ApiVersionsResponse, error) {
	return reach(b, node, func(id int32, at location) (*kmsg.ApiVersionsResponse, error) {
		b.mu.Lock()
		known := b.versions[id]
		b.mu.Unlock()
		if time.Now().Before(known.expiry) {
			return known.response, nil
		}
		response, err := b.askVersions(ctx, at.address)
		if err != nil {
			return nil, err
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.versions[id] = knownVersions{response, time.Now().Add(versionsLifetime)}
		return response, nil
	})
}

func (b *brokers) askVersions(ctx context.Context, address string) (*kmsg.ApiVersionsResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, versionsTimeout)
	defer cancel()
	conn, err := b.config.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	// Version 3 has the features, and only those that every later version can carry too.
	request := kmsg.ApiVersionsRequest{Version: 3, ClientSoftwareName: "sluice-gateway", ClientSoftwareVersion: "1"}
	response, err := request.RequestWith(ctx, conn)
	if err != nil {
		return nil, err
	}
	return response, kafka.Error(response.ErrorCode, nil)
}
