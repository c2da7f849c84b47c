// Package proxy stands in front of a plaintext Kafka listener, to count
// requests and to make the broker seem far away.
package proxy

import (
	"encoding/binary"
	"io"
	"maps"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	maxFrame       = 100 << 20 // Kafka's own limit on a request
	framesInFlight = 1024
)

// Counts is the number of requests of each kind.
type Counts map[kmsg.Key]int

// Total adds up all kinds.
func (c Counts) Total() int {
	total := 0
	for count := range maps.Values(c) {
		total += count
	}
	return total
}

// Proxy listens on loopback. The broker has to advertise its address, or clients go round it.
type Proxy struct {
	listener  net.Listener
	roundTrip atomic.Int64

	mu     sync.Mutex
	counts Counts
}

// Listen claims a port. Connections wait until Serve.
func Listen() (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return &Proxy{listener: listener, counts: Counts{}}, nil
}

// Address is where clients connect.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// Close stops listening. A connection lasts until either of its ends closes it.
func (p *Proxy) Close() { _ = p.listener.Close() }

// SetRoundTrip sets the time added to each request, and to each new connection.
func (p *Proxy) SetRoundTrip(d time.Duration) { p.roundTrip.Store(int64(d)) }

// TakeCounts returns the requests since the last call.
func (p *Proxy) TakeCounts() Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts := p.counts
	p.counts = Counts{}
	return counts
}

// Serve relays connections to the broker until Close.
func (p *Proxy) Serve(broker string) {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		go p.relay(client, broker)
	}
}

func (p *Proxy) relay(client net.Conn, address string) {
	defer client.Close()
	time.Sleep(time.Duration(p.roundTrip.Load())) // TCP's handshake
	broker, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer broker.Close()

	// The whole round trip is spent on the way out, which neither end can tell.
	// Requests travel side by side, as on a long wire, so pipelining still pays.
	wire := make(chan frame, framesInFlight)
	go p.readRequests(client, wire)
	go func() {
		defer broker.Close()
		for f := range wire {
			time.Sleep(time.Until(f.due))
			_, _ = broker.Write(f.bytes) // a failure also ends the copy below
		}
	}()
	_, _ = io.Copy(client, broker)
}

type frame struct {
	bytes []byte
	due   time.Time
}

func (p *Proxy) readRequests(client io.Reader, wire chan<- frame) {
	defer close(wire)
	for {
		var head [6]byte // the length, and the API key
		if _, err := io.ReadFull(client, head[:]); err != nil {
			return
		}
		size := binary.BigEndian.Uint32(head[:])
		if size < 2 || size > maxFrame {
			return
		}
		request := append(head[:], make([]byte, size-2)...)
		if _, err := io.ReadFull(client, request[len(head):]); err != nil {
			return
		}
		p.mu.Lock()
		p.counts[kmsg.Key(binary.BigEndian.Uint16(head[4:]))]++
		p.mu.Unlock()
		wire <- frame{request, time.Now().Add(time.Duration(p.roundTrip.Load()))}
	}
}
