package gateway

import (
	"bufio"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/internal/kafka"
)

const (
	signInTimeout = 30 * time.Second
	brokerTimeout = 2 * time.Minute
	// A SyncGroup waits for the group's leader, up to a timeout that only the JoinGroup states.
	syncTimeout = time.Hour
)

// session is one client's connection. Only its own goroutine touches its fields.
type session struct {
	*gateway
	ctx context.Context
	end context.CancelFunc // closes both sockets

	socket   net.Conn
	in       *bufio.Reader
	node     int32
	upstream *kafka.Conn // nil until the client has named itself
	relay    *relay      // nil until a request is relayed
	clientID string

	certificate *x509.Certificate // the client's, if it sent one
	login       *login            // set from a SASL handshake until its exchange ends
	identity

	fetcher fetcher
	members map[groupMember]*membership
}

func (g *gateway) serve(socket net.Conn, node int32) {
	g.metrics.connections.Inc()
	defer g.metrics.connections.Dec()
	s := &session{gateway: g, socket: socket, node: node}
	s.ctx, s.end = context.WithCancel(g.serving)
	defer s.end()
	context.AfterFunc(s.ctx, func() { _ = socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(signInTimeout))
	defer context.AfterFunc(g.accepting, func() { _ = socket.SetReadDeadline(time.Now()) })()

	err := contain(s.run)
	if s.relay != nil {
		// Requests that reached the broker are still answered.
		err = errors.Join(err, s.relay.finish(s.end))
	}
	level := slog.LevelWarn
	if isHangUp(err) {
		level = slog.LevelDebug
	}
	s.logs.session.Log(s.ctx, level, "connection closed", "from", socket.RemoteAddr().String(), "principal", s.principal, "reason", err)
}

// contain keeps a panic to its own connection.
func contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

func isHangUp(err error) bool {
	for _, ordinary := range []error{io.EOF, net.ErrClosed, os.ErrDeadlineExceeded, context.Canceled, syscall.ECONNRESET, syscall.EPIPE} {
		if errors.Is(err, ordinary) {
			return true
		}
	}
	return false
}

func (s *session) run() error {
	if err := s.startTLS(); err != nil {
		return fmt.Errorf("TLS handshake: %w", err)
	}
	s.in = bufio.NewReaderSize(s.socket, headSize)
	for s.accepting.Err() == nil {
		f, err := s.peekFrame()
		if err != nil {
			return err
		}
		handle, err := s.route(f)
		if err == nil {
			f.meter = s.metrics.received(kmsg.Key(f.key), s.caller(), f.size)
			err = handle(s, f)
		}
		if err != nil {
			return fmt.Errorf("%s v%d: %w", kmsg.NameForKey(f.key), f.version, err)
		}
	}
	return context.Canceled
}

// route finds the handler for a request, and refuses what the table does not have.
func (s *session) route(f *frame) (handler, error) {
	api, listed := apis[kmsg.Key(f.key)]
	reviewed := listed && api.min <= f.version && f.version <= api.max
	switch {
	case !reviewed && f.key == kmsg.ApiVersions.Int16():
		return unsupportedAPIVersions, nil
	case !reviewed:
		return nil, errors.New("the gateway does not serve this request or version")
	}
	if err := s.readHeader(f); err != nil {
		return nil, err
	}

	switch {
	case s.login != nil && f.key != kmsg.SASLAuthenticate.Int16():
		return nil, errors.New("sent in the middle of a sign-in")
	case api.anyone != nil:
		return api.anyone, nil
	}
	if err := s.requireIdentity(); err != nil {
		return nil, err
	}
	switch {
	case s.application == nil:
		return api.relayed, nil
	case api.subscriber == nil:
		return nil, errors.New("subscribers cannot make this request")
	}
	return api.subscriber, nil
}

// connect opens the session's connection to its broker.
func (s *session) connect(config kafka.Config) (err error) {
	upstream, err := s.brokers.dial(s.ctx, config, &s.node)
	if err != nil {
		return err
	}
	upstream.SetClientID(s.clientID)
	s.upstream = upstream
	return nil
}

// Request makes a round trip to the session's broker. Only decoding handlers may call it.
func (s *session) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	// Nothing reads the client's socket meanwhile, so a silent broker would keep the session for ever.
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout+lawfulWait(request))
	defer cancel()
	if s.application == nil {
		return s.upstream.Request(ctx, request)
	}
	scrub(request)
	response, err := s.upstream.Request(ctx, request)
	if err == nil {
		scrub(response)
	}
	return response, err
}

// lawfulWait is how long the request allows a broker to hold it.
func lawfulWait(request kmsg.Request) time.Duration {
	var millis int32
	switch request := request.(type) {
	case *kmsg.SyncGroupRequest:
		return syncTimeout
	case *kmsg.JoinGroupRequest:
		millis = max(request.RebalanceTimeoutMillis, request.SessionTimeoutMillis)
	case kmsg.TimeoutRequest:
		millis = request.Timeout()
	}
	return time.Duration(max(millis, 0)) * time.Millisecond
}

func (s *session) situation() guardrail.Situation {
	return guardrail.Situation{AuthType: s.authType, Principal: s.principal, ClientID: s.clientID}
}
