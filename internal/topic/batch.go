package topic

import (
	"context"
	"slices"
	"time"

	"sluice.local/terraform-provider-sluice/internal/coalesce"
)

const (
	// brokerTimeoutMillis is how long a broker may work on a write; a round allows for its retries.
	brokerTimeoutMillis = 30_000
	roundTimeout        = time.Minute
)

// answer is a broker's reply about one topic of a request.
type answer[T any] struct {
	value T
	err   error
}

// answers is keyed by topic name.
type answers[T any] map[string]answer[T]

func (a answers[T]) about(name string) answer[T] {
	if found, ok := a[name]; ok {
		return found
	}
	return answer[T]{err: errLeftOut}
}

// sender makes one request about several distinct topics.
type sender[In, Out any] func(context.Context, []In) (answers[Out], error)

// batcher merges concurrent callers' topics into one request.
type batcher[In, Out any] struct {
	nameOf func(In) string
	send   sender[In, Out]
	queue  *coalesce.Queue[[]In, []answer[Out]]
}

func newBatcher[In, Out any](nameOf func(In) string, send sender[In, Out]) *batcher[In, Out] {
	b := &batcher[In, Out]{nameOf: nameOf, send: send}
	b.queue = coalesce.New(roundTimeout, b.round)
	return b
}

// do returns an answer for each item, in order.
func (b *batcher[In, Out]) do(ctx context.Context, items ...In) []answer[Out] {
	if len(items) == 0 {
		return nil
	}
	results, err := b.queue.Do(ctx, items)
	if err != nil {
		return slices.Repeat([]answer[Out]{{err: err}}, len(items))
	}
	return results
}

func (b *batcher[In, Out]) round(ctx context.Context, calls [][]In) ([][]answer[Out], error) {
	// Kafka refuses a request that names a topic twice, so a repeat waits for the next wave.
	type wave struct {
		items   []In
		results []*answer[Out]
	}
	var waves []wave
	seen := map[string]int{}
	results := make([][]answer[Out], len(calls))
	for c, items := range calls {
		results[c] = make([]answer[Out], len(items))
		for i, item := range items {
			n := seen[b.nameOf(item)]
			seen[b.nameOf(item)]++
			if n == len(waves) {
				waves = append(waves, wave{})
			}
			waves[n].items = append(waves[n].items, item)
			waves[n].results = append(waves[n].results, &results[c][i])
		}
	}
	for _, w := range waves {
		replies, err := b.send(ctx, w.items)
		for i, item := range w.items {
			if *w.results[i] = replies.about(b.nameOf(item)); err != nil {
				*w.results[i] = answer[Out]{err: err}
			}
		}
	}
	return results, nil
}
