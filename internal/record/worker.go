package record

import (
	"slices"

	"sluice.local/terraform-provider-sluice/internal/record/batch"
	"sluice.local/terraform-provider-sluice/internal/record/digest"
	"sluice.local/terraform-provider-sluice/internal/record/verdict"
)

// maxIdleFootprint keeps one outsized batch from holding its buffers for good.
const maxIdleFootprint = 16 << 20

var withheldHeaderName = []byte(WithheldHeader)

// worker is the state that one Rewrite call needs, pooled so that records cost no allocation.
type worker struct {
	pipeline  *Pipeline
	editor    batch.Editor
	values    valueControl
	keyHasher *digest.Hasher
	hashedKey []byte
	reason    []byte
}

func (p *Pipeline) borrowWorker() *worker {
	if w, ok := p.workers.Get().(*worker); ok {
		return w
	}
	w := &worker{pipeline: p}
	if p.newValueControl != nil {
		w.values = p.newValueControl()
	}
	if p.envelope.hashKey != nil {
		w.keyHasher = p.envelope.hashKey.newHasher()
	}
	return w
}

func (p *Pipeline) returnWorker(w *worker) {
	if w.editor.Footprint() <= maxIdleFootprint {
		p.workers.Put(w)
	}
}

// rewrite adds one batch to result and returns its inflated size. On an error, result is unchanged.
func (w *worker) rewrite(result *Result, b batch.Batch, from int64) (size int, err error) {
	if b.IsControl() {
		result.Batches = append(result.Batches, b...)
		return len(b), nil
	}
	updated := *result
	updated.Batches, size, err = w.editor.Append(result.Batches, b, func(r *batch.Record) bool {
		return r.Offset >= from && w.edit(r, &updated)
	})
	if err == nil {
		*result = updated
	}
	return size, err
}

// edit applies the controls to r, counts it, and reports whether it is kept.
func (w *worker) edit(r *batch.Record, counts *Result) bool {
	finding := verdict.Pass
	// A tombstone has no value to judge.
	if w.values != nil && r.Value != nil {
		r.Value, finding = w.values.Apply(r.Value)
	}
	if w.pipeline.filters && finding.FailsSchema() {
		counts.Filtered++
		return false
	}

	w.editEnvelope(r)
	if finding == verdict.Pass {
		counts.Delivered++
		return true
	}
	// Null would tell a compacting consumer to delete.
	r.Value = []byte{}
	w.reason = append(w.reason[:0], finding.String()...)
	r.Headers = append(r.Headers, batch.Header{Name: withheldHeaderName, Value: w.reason})
	counts.Withheld++
	return true
}

func (w *worker) editEnvelope(r *batch.Record) {
	envelope := &w.pipeline.envelope
	switch {
	case envelope.dropKey:
		r.Key = nil
	case w.keyHasher != nil && r.Key != nil:
		w.hashedKey = w.keyHasher.AppendHex(w.hashedKey[:0], r.Key)
		r.Key = w.hashedKey
	}
	if envelope.headers != nil {
		r.Headers = slices.DeleteFunc(r.Headers, func(h batch.Header) bool { return !envelope.headers[string(h.Name)] })
	}
}
