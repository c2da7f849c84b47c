package batch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// MaxInflated bounds the records of one compressed batch.
const MaxInflated = 32 << 20

// ErrTooLarge means that a batch inflates past MaxInflated.
var ErrTooLarge = fmt.Errorf("the batch inflates past the limit of %d MiB", MaxInflated>>20)

type codec uint16

const (
	codecNone codec = iota
	codecGzip
	codecSnappy
	codecLZ4
	codecZstd
	// codecXerial is snappy in the Java client's framing, which has no number of its own on the wire.
	codecXerial codec = codecMask + 1
)

var xerialMagic = []byte("\x82SNAPPY\x00")

func codecOf(b Batch) codec {
	c := codec(b.attributes() & codecMask)
	if c == codecSnappy && bytes.HasPrefix(b.payload(), xerialMagic) {
		return codecXerial
	}
	return c
}

// zstdBlockRoom is the largest block of zstd, and the slack that its decoder needs.
const zstdBlockRoom = 129 << 10

// The zstd coders are safe for concurrent use, and costly to make.
var (
	zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
	})
	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20))
	})
)

// codecs holds the state that compression can reuse from batch to batch.
type codecs struct {
	inflated   []byte
	gzipReader gzip.Reader
	gzipWriter *gzip.Writer
	lz4Reader  *lz4.Reader
	lz4Writer  *lz4.Writer
}

// inflate returns the records in payload, which are valid until the next call.
func (c *codecs) inflate(codec codec, payload []byte) ([]byte, error) {
	var err error
	switch codec {
	case codecNone:
		return payload, nil
	case codecGzip:
		if err = c.gzipReader.Reset(bytes.NewReader(payload)); err == nil {
			err = c.inflateStream(&c.gzipReader)
		}
	case codecSnappy, codecXerial:
		err = c.inflateBlocks(payload, xerial.DecodeCapped, xerial.ErrDstTooSmall)
	case codecLZ4:
		if c.lz4Reader == nil {
			c.lz4Reader = lz4.NewReader(nil)
		}
		c.lz4Reader.Reset(bytes.NewReader(payload))
		err = c.inflateStream(c.lz4Reader)
	case codecZstd:
		err = c.inflateBlocks(payload, decodeZstd, zstd.ErrDecoderSizeExceeded)
	default:
		err = ErrMalformed
	}
	if err != nil && !errors.Is(err, ErrTooLarge) {
		// A codec's own message may quote its input.
		err = ErrMalformed
	}
	return c.inflated, err
}

func (c *codecs) inflateStream(stream io.Reader) error {
	buffer := bytes.NewBuffer(c.inflated[:0])
	size, err := buffer.ReadFrom(io.LimitReader(stream, MaxInflated+1))
	c.inflated = buffer.Bytes()
	if size > MaxInflated {
		return ErrTooLarge
	}
	return err
}

// inflateBlocks gives decode more room for as long as it fails with errNoRoom, so that
// no size that the payload claims is ever allocated on trust.
func (c *codecs) inflateBlocks(payload []byte, decode func(dst, src []byte) ([]byte, error), errNoRoom error) error {
	const growth = 4
	for room := max(cap(c.inflated), growth*len(payload), 64<<10); ; room *= growth {
		room = min(room, MaxInflated)
		if cap(c.inflated) < room {
			c.inflated = make([]byte, 0, room)
		}
		records, err := decode(c.inflated[:0:room], payload)
		switch {
		case err == nil:
			c.inflated = append(c.inflated[:0], records...)
			return nil
		case !errors.Is(err, errNoRoom):
			return err
		case room == MaxInflated:
			return ErrTooLarge
		}
	}
}

func decodeZstd(dst, src []byte) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	records, err := decoder.DecodeAll(src, dst)
	// In a frame that does not state its size, a block that lacks room can fail like a damaged one.
	if err != nil && cap(dst)-len(records) < zstdBlockRoom {
		err = zstd.ErrDecoderSizeExceeded
	}
	return records, err
}

func (c *codecs) appendCompressed(dst []byte, codec codec, records []byte) ([]byte, error) {
	switch codec {
	case codecNone:
		return append(dst, records...), nil
	case codecGzip:
		if c.gzipWriter == nil {
			c.gzipWriter = gzip.NewWriter(nil)
		}
		return appendStream(dst, c.gzipWriter, records)
	case codecSnappy:
		dst = slices.Grow(dst, s2.MaxEncodedLen(len(records)))
		return append(dst, s2.EncodeSnappy(dst[len(dst):cap(dst)], records)...), nil
	case codecXerial:
		// Encode writes its header only into an empty slice.
		return append(dst, xerial.Encode(dst[len(dst):], records)...), nil
	case codecLZ4:
		if c.lz4Writer == nil {
			c.lz4Writer = lz4.NewWriter(nil)
			// Readers allocate a whole block, and the library's default is 4 MiB.
			if err := c.lz4Writer.Apply(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false)); err != nil {
				return nil, err
			}
		}
		return appendStream(dst, c.lz4Writer, records)
	case codecZstd:
		encoder, err := zstdEncoder()
		if err != nil {
			return nil, err
		}
		return encoder.EncodeAll(records, dst), nil
	default:
		return nil, ErrMalformed
	}
}

type streamWriter interface {
	io.WriteCloser
	Reset(io.Writer)
}

func appendStream(dst []byte, stream streamWriter, records []byte) ([]byte, error) {
	buffer := bytes.NewBuffer(dst)
	stream.Reset(buffer)
	_, err := stream.Write(records)
	err = errors.Join(err, stream.Close())
	return buffer.Bytes(), err
}
