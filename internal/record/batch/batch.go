// Package batch reads and writes Kafka record batches (message format 2).
// Its errors never hold record bytes.
package batch

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// Positions in a batch's header.
const (
	lengthAt          = 8
	lengthEnd         = 12
	magicAt           = 16
	crcAt             = 17
	attributesAt      = 21
	lastOffsetDeltaAt = 23
	producerIDAt      = 43
	countAt           = 57
	headerSize        = 61
)

// Bits of a batch's attributes.
const (
	codecMask   = 0x07
	controlFlag = 0x20
)

// The reasons why a batch cannot be read.
var (
	ErrFragment  = errors.New("the batch is cut short")
	ErrOldFormat = errors.New("the batch is not in message format 2, the only one supported")
	ErrChecksum  = errors.New("the batch's checksum does not match")
	ErrMalformed = errors.New("the batch is malformed")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Batch is the bytes of one whole batch whose checksum is right.
type Batch []byte

// First returns the batch with which src begins, without copying it.
func First(src []byte) (Batch, error) {
	if len(src) <= magicAt {
		return nil, ErrFragment
	}
	if src[magicAt] != 2 {
		return nil, ErrOldFormat
	}
	size := lengthEnd + int64(int32At(src, lengthAt))
	if size < headerSize {
		return nil, ErrMalformed
	}
	if size > int64(len(src)) {
		return nil, ErrFragment
	}
	b := Batch(src[:size:size])
	if b.checksum() != binary.BigEndian.Uint32(b[crcAt:]) {
		return nil, ErrChecksum
	}
	if b.Count() < 0 || b.NextOffset() <= b.BaseOffset() {
		return nil, ErrMalformed
	}
	return b, nil
}

// BaseOffset is the offset to which the records' deltas are relative.
func (b Batch) BaseOffset() int64 {
	return int64(binary.BigEndian.Uint64(b))
}

// NextOffset is the offset after the batch, whatever compaction has removed from it.
func (b Batch) NextOffset() int64 {
	return b.BaseOffset() + int64(int32At(b, lastOffsetDeltaAt)) + 1
}

// ProducerID is the writer's id, or -1 if it had none.
func (b Batch) ProducerID() int64 { return int64(binary.BigEndian.Uint64(b[producerIDAt:])) }

// Count is the number of records that the header declares.
func (b Batch) Count() int { return int(int32At(b, countAt)) }

// IsControl reports whether the batch holds a transaction marker rather than data.
func (b Batch) IsControl() bool { return b.attributes()&controlFlag != 0 }

func (b Batch) attributes() uint16 { return binary.BigEndian.Uint16(b[attributesAt:]) }

func (b Batch) payload() []byte { return b[headerSize:] }

func (b Batch) checksum() uint32 { return crc32.Checksum(b[attributesAt:], castagnoli) }

// seal makes the header agree with a new payload.
func (b Batch) seal(count uint32) {
	binary.BigEndian.PutUint32(b[lengthAt:], uint32(len(b)-lengthEnd))
	binary.BigEndian.PutUint32(b[countAt:], count)
	binary.BigEndian.PutUint32(b[crcAt:], b.checksum())
}

func int32At(src []byte, at int) int32 {
	return int32(binary.BigEndian.Uint32(src[at:]))
}
