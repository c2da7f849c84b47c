package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Connect proves that the cluster can be reached and the account accepted, and
// returns a client. franz-go would retry a wrong setting until a timeout and
// then report EOF; this names the cause at once.
func (c Config) Connect(ctx context.Context) (*kgo.Client, error) {
	live, err := c.firstLiveServer(ctx)
	if err != nil {
		return nil, err
	}
	// Seeds are tried in order, so a dead one costs no timeout.
	others := slices.DeleteFunc(slices.Clone(c.BootstrapServers), func(s string) bool { return s == live })
	c.BootstrapServers = append([]string{live}, others...)
	return c.NewClient()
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

func (c Config) firstLiveServer(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout+time.Second)
	defer cancel()

	type outcome struct {
		index int
		err   error
	}
	outcomes := make(chan outcome, len(c.BootstrapServers))
	for i, server := range c.BootstrapServers {
		go func() { outcomes <- outcome{i, c.probe(ctx, server)} }()
	}
	failures := make([]string, len(c.BootstrapServers))
	for range c.BootstrapServers {
		o := <-outcomes
		if o.err == nil {
			return c.BootstrapServers[o.index], nil
		}
		failures[o.index] = c.BootstrapServers[o.index] + ": " + o.err.Error()
	}
	return "", fmt.Errorf("cannot connect to Kafka at %s", strings.Join(failures, "\n"))
}

// probe takes one step of connecting at a time, since the step that fails tells the cause.
func (c Config) probe(ctx context.Context, address string) error {
	conn, err := c.Dial(ctx, address)
	if err != nil {
		return explainDial(err)
	}
	defer func() { _ = conn.Close() }()

	if _, err := conn.Request(ctx, &kmsg.ApiVersionsRequest{}); err != nil {
		return c.explainFirstRequest(err)
	}
	if err := conn.SignIn(ctx); err != nil {
		return c.explainSignIn(err)
	}
	if c.SASL != nil {
		return nil
	}
	if _, err := conn.Request(ctx, &kmsg.MetadataRequest{Version: 4, Topics: []kmsg.MetadataRequestTopic{}}); err != nil {
		return fmt.Errorf("the broker requires a sign-in; set kafka.sasl_mechanism and its credentials (%w)", err)
	}
	return nil
}

func explainDial(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case untrusted:
		return fmt.Errorf("the broker's certificate is not trusted; give its CA in kafka.tls_ca or kafka.tls_ca_file, and use a host name that it lists (%w)", err)
	case isTLSAlert(err):
		return explainAlert(err)
	case notTLS || hungUp(err):
		return fmt.Errorf("the port does not speak TLS; use the broker's TLS port, or set kafka.tls (SLUICE_KAFKA_TLS) to false (%w)", err)
	}
	return fmt.Errorf("the broker is unreachable; check the address, the network and that it is running (%w)", err)
}

func (c Config) explainFirstRequest(err error) error {
	switch {
	case c.TLS != nil && (isTLSAlert(err) || hungUp(err)):
		// TLS 1.3 reports a refused client certificate only after the handshake.
		return explainAlert(err)
	case c.TLS == nil && (errors.Is(err, errNotKafka) || hungUp(err)):
		return fmt.Errorf("the port does not speak plaintext Kafka; if it is a TLS port, set kafka.tls (SLUICE_KAFKA_TLS) to true (%w)", err)
	}
	return fmt.Errorf("the port is open, but no Kafka broker answers on it (%w)", err)
}

func (c Config) explainSignIn(err error) error {
	switch {
	case errors.Is(err, kerr.SaslAuthenticationFailed) && c.SASL.Name() == OAuthBearer:
		return fmt.Errorf("the broker refused the token; check its issuer, audience and scopes (%w)", err)
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return fmt.Errorf("the broker refused the password of %q; check kafka.sasl_username, sasl_password and sasl_mechanism (%w)", c.Username, err)
	case errors.Is(err, kerr.IllegalSaslState):
		return fmt.Errorf("the port takes no sign-in; use the broker's SASL port, or unset kafka.sasl_mechanism (%w)", err)
	}
	return fmt.Errorf("cannot sign in: %w", err)
}

func explainAlert(err error) error {
	return fmt.Errorf("the broker ended the TLS handshake; if it wants a client certificate, set kafka.tls_cert and tls_key to one that it trusts (%w)", err)
}

func isTLSAlert(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "remote error"
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}
