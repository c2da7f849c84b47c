// Package coalesce merges concurrent calls into one round trip, without a
// timer: the first call runs at once, and those that arrive meanwhile share
// the next round.
package coalesce

import (
	"context"
	"sync"
	"time"
)

// Queue serves its callers in rounds. A round starts after each of its callers
// has arrived, so a read that it makes is never older than the call.
type Queue[In, Out any] struct {
	timeout time.Duration
	serve   func(context.Context, []In) ([]Out, error)

	mu      sync.Mutex
	waiting []*call[In, Out]
	running bool
}

type call[In, Out any] struct {
	in   In
	out  Out
	err  error
	done chan struct{}
}

// New returns a queue whose rounds are run by serve, which returns one output
// per input, in order, or an error for the whole round. A round outlives any
// one caller, so it has a timeout of its own.
func New[In, Out any](timeout time.Duration, serve func(context.Context, []In) ([]Out, error)) *Queue[In, Out] {
	return &Queue[In, Out]{timeout: timeout, serve: serve}
}

// Do joins the next round and waits for it. If ctx ends first, the input may
// still be served.
func (q *Queue[In, Out]) Do(ctx context.Context, in In) (Out, error) {
	c := &call[In, Out]{in: in, done: make(chan struct{})}
	q.mu.Lock()
	q.waiting = append(q.waiting, c)
	if !q.running {
		q.running = true
		go q.run(context.WithoutCancel(ctx))
	}
	q.mu.Unlock()

	select {
	case <-c.done:
		return c.out, c.err
	case <-ctx.Done():
		var none Out
		return none, context.Cause(ctx)
	}
}

func (q *Queue[In, Out]) run(ctx context.Context) {
	for round := q.take(); len(round) > 0; round = q.take() {
		inputs := make([]In, len(round))
		for i, c := range round {
			inputs[i] = c.in
		}
		roundCtx, cancel := context.WithTimeout(ctx, q.timeout)
		outputs, err := q.serve(roundCtx, inputs)
		cancel()
		for i, c := range round {
			if c.err = err; err == nil {
				c.out = outputs[i]
			}
			close(c.done)
		}
	}
}

func (q *Queue[In, Out]) take() []*call[In, Out] {
	q.mu.Lock()
	defer q.mu.Unlock()
	round := q.waiting
	q.waiting, q.running = nil, len(round) > 0
	return round
}
