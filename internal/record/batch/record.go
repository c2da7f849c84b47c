package batch

import (
	"encoding/binary"

	"github.com/twmb/franz-go/pkg/kbin"
)

// Record is one record of a batch. Its slices alias the batch, and nil means null.
// kmsg.Record would cost an allocation for the headers of every record.
type Record struct {
	Offset     int64
	Key, Value []byte
	Headers    []Header

	// position is the attributes, timestamp delta and offset delta, as they were encoded.
	position []byte
}

// Header is one header of a record.
type Header struct {
	Name, Value []byte
}

// read fills r from the record with which src begins, and returns what follows it.
func (r *Record) read(src []byte, baseOffset int64) (rest []byte, err error) {
	outer := kbin.Reader{Src: src}
	body := outer.Span(int(outer.Varint()))

	fields := kbin.Reader{Src: body}
	fields.Int8()
	fields.Varlong()
	r.Offset = baseOffset + int64(fields.Varint())
	r.position = body[:len(body)-len(fields.Src)]
	r.Key = fields.VarintBytes()
	r.Value = fields.VarintBytes()

	r.Headers = r.Headers[:0]
	count := fields.VarintArrayLen()
	for range count {
		header := Header{Name: fields.VarintBytes(), Value: fields.VarintBytes()}
		if header.Name == nil {
			return nil, ErrMalformed
		}
		r.Headers = append(r.Headers, header)
	}
	if !fields.Ok() || count < 0 || len(fields.Src) > 0 {
		return nil, ErrMalformed
	}
	return outer.Src, nil
}

func (r *Record) appendTo(dst []byte) []byte {
	size := len(r.position) + fieldSize(r.Key) + fieldSize(r.Value) + varintSize(len(r.Headers))
	for _, header := range r.Headers {
		size += fieldSize(header.Name) + fieldSize(header.Value)
	}

	dst = binary.AppendVarint(dst, int64(size))
	dst = append(dst, r.position...)
	dst = kbin.AppendVarintBytes(dst, r.Key)
	dst = kbin.AppendVarintBytes(dst, r.Value)
	dst = binary.AppendVarint(dst, int64(len(r.Headers)))
	for _, header := range r.Headers {
		dst = kbin.AppendVarintBytes(dst, header.Name)
		dst = kbin.AppendVarintBytes(dst, header.Value)
	}
	return dst
}

// fieldSize also holds for null, whose length of -1 takes one byte as 0 does.
func fieldSize(field []byte) int { return varintSize(len(field)) + len(field) }

func varintSize(n int) int { return kbin.VarlongLen(int64(n)) }
