package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// answerTimeout leaves time to sign in after the slowest dial.
const answerTimeout = connectTimeout + 3*time.Second

var errNoAnswer = fmt.Errorf("no Kafka broker answered within %v; check the address, the network and the broker's load", answerTimeout)

// Connect proves that the cluster can be reached and the account accepted, and
// returns a client. franz-go would retry a wrong setting until a timeout and
// then report EOF; this names the cause at once.
//
// The client's only seed is the server that answered first: franz-go keeps
// returning to each seed, and would wait out a dead one every time.
func (c Config) Connect(ctx context.Context) (*kgo.Client, error) {
	clients := make([]*kgo.Client, len(c.BootstrapServers))
	closeOthers := func(kept *kgo.Client) {
		for _, client := range clients {
			if client != nil && client != kept {
				client.Close()
			}
		}
	}
	for i, server := range c.BootstrapServers {
		var err error
		if clients[i], err = c.NewClient(kgo.SeedBrokers(server)); err != nil {
			closeOthers(nil)
			return nil, err
		}
	}

	advertised := make([][]string, len(clients))
	live, err := firstToAnswer(ctx, c.BootstrapServers, func(ctx context.Context, i int) (err error) {
		if advertised[i], err = listBrokers(ctx, clients[i]); err != nil {
			return cmp.Or(c.diagnose(ctx, c.BootstrapServers[i]), err)
		}
		return nil
	})
	if err != nil {
		closeOthers(nil)
		return nil, fmt.Errorf("cannot connect to Kafka at %w", err)
	}
	closeOthers(clients[live])
	if err := c.checkAdvertised(ctx, c.BootstrapServers[live], advertised[live]); err != nil {
		clients[live].Close()
		return nil, err
	}
	return clients[live], nil
}

// NewClient returns a client that connects when it is first used.
func (c Config) NewClient(extra ...kgo.Opt) (*kgo.Client, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(c.BootstrapServers...),
		kgo.ClientID(clientID),
		kgo.Dialer(c.dialSocket),
		kgo.DisableClientMetrics(),
		kgo.RetryBackoffFn(func(failures int) time.Duration {
			return min(10*time.Millisecond<<min(failures, 7), time.Second)
		}),
	}
	if c.SASL != nil {
		options = append(options, kgo.SASL(c.SASL))
	}
	return kgo.NewClient(append(options, extra...)...)
}

// listBrokers asks the client's seed, once, for the brokers' addresses.
func listBrokers(ctx context.Context, client *kgo.Client) ([]string, error) {
	response, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}).RequestWith(ctx, client.SeedBrokers()[0])
	if err != nil {
		return nil, err
	}
	var addresses []string
	for _, broker := range response.Brokers {
		addresses = append(addresses, net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port))))
	}
	return addresses, nil
}

// checkAdvertised catches a cluster that answers through a tunnel or a published
// port, and then sends its clients to addresses that only work on the inside.
func (c Config) checkAdvertised(ctx context.Context, server string, advertised []string) error {
	if len(advertised) == 0 || slices.Contains(advertised, server) {
		return nil
	}
	_, err := firstToAnswer(ctx, advertised, func(ctx context.Context, i int) error {
		conn, err := c.Dial(ctx, advertised[i])
		if err != nil {
			return explainDial(err)
		}
		_ = conn.Close()
		return nil
	})
	if err != nil {
		return fmt.Errorf("%s answers, but none of the addresses in the cluster's advertised.listeners works from here:\n%w", server, err)
	}
	return nil
}

// firstToAnswer tries all addresses at once, and returns the index of the first
// that succeeds, or else every address with its failure.
func firstToAnswer(ctx context.Context, addresses []string, try func(ctx context.Context, i int) error) (int, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, errNoAnswer)
	defer cancel()

	type outcome struct {
		index int
		err   error
	}
	outcomes := make(chan outcome, len(addresses))
	for i := range addresses {
		go func() {
			err := try(ctx, i)
			if ctx.Err() == nil {
				outcomes <- outcome{i, err}
			}
		}()
	}
	failures := make([]error, len(addresses))
	for range addresses {
		select {
		case o := <-outcomes:
			if o.err == nil {
				return o.index, nil
			}
			failures[o.index] = o.err
		case <-ctx.Done():
		}
	}
	lines := make([]string, len(addresses))
	for i, address := range addresses {
		lines[i] = address + ": " + cmp.Or(failures[i], context.Cause(ctx)).Error()
	}
	return 0, errors.New(strings.Join(lines, "\n"))
}
