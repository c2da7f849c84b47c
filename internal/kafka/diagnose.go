package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// diagnose takes one step of connecting at a time, since the step that fails tells the cause.
func (c Config) diagnose(ctx context.Context, address string) error {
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
