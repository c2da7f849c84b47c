package batch

import "fmt"

// MaxRewritten bounds a batch's records after editing, since a hash can be longer than what it hides.
const MaxRewritten = 128 << 20

// ErrOutgrown means that editing made a batch larger than MaxRewritten.
var ErrOutgrown = fmt.Errorf("the rewritten batch is larger than the limit of %d MiB", MaxRewritten>>20)

// Editor rewrites batches record by record, reusing its buffers. The zero value is ready, for one goroutine.
type Editor struct {
	codecs codecs
	record Record
	kept   []byte
}

// Append appends b to dst with the records for which edit returns true, as edit left them.
// It appends nothing if none is kept, because some clients spin or panic on a batch without records.
// The second result is b's size when inflated. On an error dst comes back unchanged.
func (e *Editor) Append(dst []byte, b Batch, edit func(*Record) bool) ([]byte, int, error) {
	if b.Count() == 0 {
		return dst, len(b), nil
	}
	codec := codecOf(b)
	records, err := e.codecs.inflate(codec, b.payload())
	if err != nil {
		return dst, 0, err
	}
	inflatedSize := headerSize + len(records)

	count, err := e.editRecords(b, records, edit)
	if err != nil || count == 0 {
		return dst, inflatedSize, err
	}
	out, err := e.codecs.appendCompressed(append(dst, b[:headerSize]...), codec, e.kept)
	if err != nil {
		return dst, 0, err
	}
	Batch(out[len(dst):]).seal(count)
	return out, inflatedSize, nil
}

// editRecords leaves the kept records in e.kept, and returns their number.
func (e *Editor) editRecords(b Batch, records []byte, edit func(*Record) bool) (count uint32, err error) {
	e.kept = e.kept[:0]
	base, next := b.BaseOffset(), b.NextOffset()
	for range b.Count() {
		if records, err = e.record.read(records, base); err != nil {
			return 0, err
		}
		if e.record.Offset < base || e.record.Offset >= next {
			return 0, ErrMalformed
		}
		if !edit(&e.record) {
			continue
		}
		if e.kept = e.record.appendTo(e.kept); len(e.kept) > MaxRewritten {
			return 0, ErrOutgrown
		}
		count++
	}
	if len(records) > 0 {
		return 0, ErrMalformed
	}
	return count, nil
}

// Footprint is the memory that the editor's buffers hold.
func (e *Editor) Footprint() int { return cap(e.kept) + cap(e.codecs.inflated) }
