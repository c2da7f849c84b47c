package gateway

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/kafka"
)

const (
	maxInFlight = 64
	// Up to smallFrame, one more copy is cheaper than one more packet. Beyond it the kernel splices.
	smallFrame = 32 << 10
)

// relay returns the broker's responses to relayed requests, in order.
type relay struct {
	expected chan expectation
	inFlight sync.WaitGroup
	done     chan error
}

// expectation is a response that the broker owes.
type expectation struct {
	*frame
	// response and rewrite are set if it must be decoded on its way.
	response kmsg.Response
	rewrite  func() error
}

// relayed is the handler for requests that no policy looks into.
func relayed(s *session, f *frame) error {
	return s.relayFrame(f, nil, nil)
}

// relayFrame forwards a request. If response is set, the broker's is decoded into it and rewritten.
func (s *session) relayFrame(f *frame, response kmsg.Response, rewrite func() error) error {
	if s.relay == nil {
		s.relay = startRelay(s.socket, s.upstream, s.end)
	}
	if err := s.forward(f); err != nil {
		return err
	}
	s.relay.inFlight.Add(1)
	s.relay.expected <- expectation{f, response, rewrite}
	return nil
}

// forward consumes a frame into the broker's socket.
func (s *session) forward(f *frame) error {
	buffered, _ := s.in.Peek(min(f.size, s.in.Buffered()))
	if err := stream(s.upstream.Conn, buffered, s.socket, f.size-len(buffered)); err != nil {
		return err
	}
	_, err := s.in.Discard(len(buffered))
	return err
}

// stream writes head, then copies the next rest bytes.
func stream(to net.Conn, head []byte, from net.Conn, rest int) error {
	if rest > smallFrame {
		if _, err := to.Write(head); err != nil {
			return err
		}
		_, err := io.CopyN(to, from, int64(rest))
		return err
	}
	buffer := borrowBuffer()
	defer returnBuffer(buffer)
	*buffer = slices.Grow(append(*buffer, head...), rest)[:len(head)+rest]
	if _, err := io.ReadFull(from, (*buffer)[len(head):]); err != nil {
		return err
	}
	_, err := to.Write(*buffer)
	return err
}

func startRelay(client net.Conn, broker *kafka.Conn, end context.CancelFunc) *relay {
	r := &relay{expected: make(chan expectation, maxInFlight), done: make(chan error, 1)}
	go func() {
		var err error
		for expected := range r.expected {
			if err == nil {
				if err = contain(func() error { return expected.deliver(client, broker) }); err != nil {
					end()
				}
			}
			r.inFlight.Done()
		}
		r.done <- err
	}()
	return r
}

func (e expectation) deliver(client net.Conn, broker *kafka.Conn) error {
	size, err := broker.ReadResponseHead(e.correlationID)
	if err != nil {
		return err
	}
	if e.response == nil {
		head := kbin.AppendInt32(kbin.AppendInt32(make([]byte, 0, 8), int32(size+4)), e.correlationID)
		defer e.meter.answered(len(head) + size)
		return stream(client, head, broker.Conn, size)
	}
	if err := broker.ReadResponseBody(size, e.response); err != nil {
		return err
	}
	if err := e.rewrite(); err != nil {
		return err
	}
	return e.respond(client, e.response)
}

// awaitRelay waits until the session has both sockets to itself.
func (s *session) awaitRelay() error {
	if s.relay != nil {
		s.relay.inFlight.Wait()
	}
	return s.ctx.Err()
}

// finish lets the responses that are still owed through, for a while.
func (r *relay) finish(end context.CancelFunc) error {
	close(r.expected)
	defer time.AfterFunc(drainTimeout, end).Stop()
	return <-r.done
}
