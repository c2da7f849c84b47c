package gateway

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/kafka"
)

const (
	// headSize is how much of a request is looked at before choosing its path. Its header must fit.
	headSize = 4 << 10

	maxSignInFrame  = 64 << 10
	maxDecodedFrame = 4 << 20 // decoding can take 24 times a frame's size
	maxFrame        = 100 << 20

	lengthSize = 4
	fixedSize  = lengthSize + 8 // up to the client id
)

var errMalformed = errors.New("malformed request")

// frame is a request that has been peeked at, and is still unread.
type frame struct {
	size          int // with the length itself
	key, version  int16
	correlationID int32

	head []byte // valid until the frame is read
	// Set by readHeader:
	request    kmsg.Request // still empty
	headerSize int
	// unanswered is set on a Produce with acks=0.
	unanswered bool
	meter      meter
}

func (s *session) peekFrame() (*frame, error) {
	length, err := s.in.Peek(lengthSize)
	if err != nil {
		return nil, err
	}
	size, limit := lengthSize+int64(binary.BigEndian.Uint32(length)), int64(maxFrame)
	if s.principal == "" && s.certificate == nil && !s.allowAnonymous {
		limit = maxSignInFrame
	}
	if size < fixedSize || size > limit {
		return nil, fmt.Errorf("a request of %d bytes is outside the limit of %d; if the client speaks TLS, this port does not", size, limit)
	}
	head, err := s.in.Peek(min(int(size), headSize))
	if err != nil {
		return nil, err
	}
	fields := kbin.Reader{Src: head[lengthSize:]}
	return &frame{size: int(size), key: fields.Int16(), version: fields.Int16(), correlationID: fields.Int32(), head: head}, nil
}

// readHeader parses the rest of the header, whose layout is known only for a reviewed version.
func (s *session) readHeader(f *frame) error {
	f.request = kmsg.RequestForKey(f.key)
	f.request.SetVersion(f.version)
	header := kbin.Reader{Src: f.head[fixedSize:]}
	clientID := header.Span(max(int(header.Int16()), 0))
	if f.request.IsFlexible() {
		kmsg.SkipTags(&header)
	}
	if !header.Ok() {
		return fmt.Errorf("%w: its header is damaged, or longer than %d bytes", errMalformed, headSize)
	}
	f.headerSize = len(f.head) - len(header.Src)
	if string(clientID) != s.clientID {
		if s.clientID = string(clientID); s.upstream != nil {
			s.upstream.SetClientID(s.clientID)
		}
	}
	return nil
}

// decode consumes the frame into f.request.
func (s *session) decode(f *frame) error {
	if f.size > maxDecodedFrame && f.key != kmsg.Produce.Int16() {
		return fmt.Errorf("a request of %d bytes is over the limit of %d", f.size, maxDecodedFrame)
	}
	raw := make([]byte, f.size)
	if _, err := io.ReadFull(s.in, raw); err != nil {
		return err
	}
	if f.size > maxDecodedFrame && !isMostlyRecords(raw[f.headerSize:], f.request.IsFlexible()) {
		return fmt.Errorf("a request has over %d bytes besides its records, or is damaged", maxDecodedFrame)
	}
	if f.request.ReadFrom(raw[f.headerSize:]) != nil {
		return errMalformed
	}
	return nil
}

// respond writes the frame's response, at the version that the response has.
func (f *frame) respond(to io.Writer, response kmsg.Response) error {
	buffer := borrowBuffer()
	defer returnBuffer(buffer)
	out := kbin.AppendInt32(kbin.AppendInt32(*buffer, 0), f.correlationID)
	if kafka.HasHeaderTags(response) {
		out = append(out, 0)
	}
	*buffer = response.AppendTo(out)
	binary.BigEndian.PutUint32(*buffer, uint32(len(*buffer)-lengthSize))
	n, err := to.Write(*buffer)
	f.meter.answered(n)
	return err
}
