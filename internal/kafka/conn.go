package kafka

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
)

const (
	connectTimeout = 5 * time.Second
	maxResponse    = 256 << 20
	clientID       = "sluice"
)

// errNotKafka is a reply that is not a Kafka frame, such as a TLS alert.
var errNotKafka = errors.New("the reply is not a Kafka response")

// Conn is one connection to one broker. It carries one request at a time, at
// exactly the version that the request has.
type Conn struct {
	net.Conn

	formatter *kmsg.RequestFormatter
	lastID    int32
	mechanism sasl.Mechanism
	renewAt   time.Time // zero if the sign-in does not expire
}

// Dial connects to a broker, without signing in.
func (c Config) Dial(ctx context.Context, address string) (*Conn, error) {
	socket, err := c.dialSocket(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn := &Conn{Conn: socket, mechanism: c.SASL}
	conn.SetClientID(clientID)
	return conn, nil
}

func (c Config) dialSocket(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: connectTimeout}
	if c.TLS == nil {
		return dialer.DialContext(ctx, network, address)
	}
	return (&tls.Dialer{NetDialer: dialer, Config: c.TLS}).DialContext(ctx, network, address)
}

// SetClientID sets the client id of the requests that follow.
func (c *Conn) SetClientID(id string) {
	c.formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID(id))
}

// Send writes a request without waiting for a response.
func (c *Conn) Send(ctx context.Context, request kmsg.Request) error {
	if !c.renewAt.IsZero() && time.Now().After(c.renewAt) {
		if err := c.SignIn(ctx); err != nil {
			return err
		}
	}
	c.lastID++
	_, err := c.Write(c.formatter.AppendRequest(nil, request, c.lastID))
	return err
}

// Request sends a request and waits for its response. After an error the
// connection is unusable.
func (c *Conn) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	if err := c.Send(ctx, request); err != nil {
		return nil, errors.Join(ctx.Err(), err)
	}
	size, err := c.ReadResponseHead(c.lastID)
	if err != nil {
		return nil, errors.Join(ctx.Err(), err)
	}
	response := request.ResponseKind()
	if err := c.ReadResponseBody(size, response); err != nil {
		return nil, errors.Join(ctx.Err(), err)
	}
	return response, nil
}

// ReadResponseHead reads a response's length and correlation id, and returns
// how many bytes follow.
func (c *Conn) ReadResponseHead(correlationID int32) (int, error) {
	var head [8]byte
	n, err := io.ReadFull(c.Conn, head[:])
	size := int(binary.BigEndian.Uint32(head[:])) - 4
	if n >= 4 && (size < 0 || size > maxResponse) {
		return 0, errNotKafka
	}
	if err != nil {
		return 0, err
	}
	if got := int32(binary.BigEndian.Uint32(head[4:])); got != correlationID {
		return 0, fmt.Errorf("the broker answered request %d when %d was due", got, correlationID)
	}
	return size, nil
}

// ReadResponseBody decodes the size bytes that follow a response's head.
func (c *Conn) ReadResponseBody(size int, response kmsg.Response) error {
	body := kbin.Reader{Src: make([]byte, size)}
	if _, err := io.ReadFull(c.Conn, body.Src); err != nil {
		return err
	}
	if HasHeaderTags(response) {
		kmsg.SkipTags(&body)
	}
	return response.ReadFrom(body.Src)
}

// HasHeaderTags reports whether a response's header ends in tagged fields.
// ApiVersions never does, so that a client can read it before it knows versions.
func HasHeaderTags(response kmsg.Response) bool {
	return response.IsFlexible() && response.Key() != kmsg.ApiVersions.Int16()
}

// SignIn authenticates with the configured mechanism, if there is one. A
// sign-in that expires is renewed before a later request.
func (c *Conn) SignIn(ctx context.Context) error {
	if c.mechanism == nil {
		return nil
	}
	c.renewAt = time.Time{}
	session, message, err := c.mechanism.Authenticate(ctx, c.RemoteAddr().String())
	if err != nil {
		return err
	}
	if err := c.Handshake(ctx, c.mechanism.Name()); err != nil {
		return err
	}
	for {
		request := &kmsg.SASLAuthenticateRequest{Version: 1, SASLAuthBytes: message}
		response, err := request.RequestWith(ctx, c)
		if err != nil {
			return err
		}
		if err := Error(response.ErrorCode, response.ErrorMessage); err != nil {
			return err
		}
		var done bool
		if done, message, err = session.Challenge(response.SASLAuthBytes); err != nil {
			return fmt.Errorf("%w: %w", kerr.SaslAuthenticationFailed, err)
		}
		if done {
			if lifetime := time.Duration(response.SessionLifetimeMillis) * time.Millisecond; lifetime > 0 {
				c.renewAt = time.Now().Add(lifetime * 3 / 4)
			}
			return nil
		}
	}
}

// Handshake opens a SASL exchange.
func (c *Conn) Handshake(ctx context.Context, mechanism string) error {
	response, err := (&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: mechanism}).RequestWith(ctx, c)
	if err != nil {
		return err
	}
	if response.ErrorCode == kerr.UnsupportedSaslMechanism.Code {
		return Error(response.ErrorCode, new(fmt.Sprintf("the broker offers %s, not %s", strings.Join(response.SupportedMechanisms, ", "), mechanism)))
	}
	return Error(response.ErrorCode, nil)
}
