package record

import (
	"errors"
	"fmt"
	"slices"

	"sluice.local/terraform-provider-sluice/internal/record/batch"
)

// Result is what a subscriber may receive of one partition's fetched records.
type Result struct {
	// Batches is empty but not nil when nothing survives. Without controls it aliases the fetched bytes.
	Batches []byte
	// Next is the offset after the last batch scanned.
	Next int64
	// Each record counts once: a withheld one is in Batches, but not in Delivered. Transaction markers do not count.
	Delivered, Filtered, Withheld int
}

// Rewrite applies the controls to one partition's record bytes of a Fetch response, for a client
// that asked for the offset from. It never changes fetched. It stops at a trailing fragment, after
// the batch with which the inflated bytes pass budget, or before a batch that cannot be read.
// That batch is an error only if it is the first.
func (p *Pipeline) Rewrite(fetched []byte, from int64, budget int) (Result, error) {
	if p.newValueControl == nil && p.envelope.changesNothing() {
		return passThrough(fetched, from, budget)
	}
	w := p.borrowWorker()
	defer p.returnWorker(w)

	result := Result{Batches: []byte{}}
	var err error
	result.Next, err = scan(fetched, from, budget, func(b batch.Batch) (int, error) {
		if b.NextOffset() <= from || b.Count() == 0 {
			return len(b), nil
		}
		if cap(result.Batches) == 0 {
			// Most output is about as large as its input, and hashes add a little.
			expected := max(len(b), min(len(fetched), budget))
			result.Batches = slices.Grow(result.Batches, expected+expected/8)
		}
		return w.rewrite(&result, b, from)
	})
	return result, err
}

func passThrough(fetched []byte, from int64, budget int) (Result, error) {
	result := Result{Batches: []byte{}}
	var size int
	var err error
	result.Next, err = scan(fetched, from, budget, func(b batch.Batch) (int, error) {
		size += len(b)
		result.Batches = fetched[:size:size]
		if !b.IsControl() {
			// The header does not say which offsets compaction removed, so a batch that begins before from may count high.
			result.Delivered += int(max(0, min(int64(b.Count()), b.NextOffset()-from)))
		}
		return len(b), nil
	})
	return result, err
}

// scan visits batches for as long as Rewrite should, and returns the offset after the last.
// visit returns the batch's inflated size.
func scan(fetched []byte, from int64, budget int, visit func(batch.Batch) (int, error)) (next int64, err error) {
	next = from
	for scanned := 0; scanned == 0 || scanned <= budget; {
		var size int
		b, err := batch.First(fetched)
		if err == nil {
			size, err = visit(b)
		}
		if err != nil {
			if scanned > 0 || errors.Is(err, batch.ErrFragment) {
				break
			}
			return from, fmt.Errorf("reading records at offset %d: %w", from, err)
		}
		fetched, scanned, next = fetched[len(b):], scanned+size, max(next, b.NextOffset())
	}
	return next, nil
}
