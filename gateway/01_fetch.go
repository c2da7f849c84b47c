package gateway

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/gateway/policy"
	"sluice.local/terraform-provider-sluice/internal/poll"
)

const (
	maxFetchBytes = 16 << 20
	// inflateBudget bounds the records that one response's batches are unpacked to.
	inflateBudget = 64 << 20
	// longestPause keeps a throttled fetch well within any client's request timeout.
	longestPause = time.Second
	// longestWait is how long the broker may hold one round, and so how soon a waiting fetch sees a new policy.
	longestWait = 500 * time.Millisecond
	// longestFetch is how long a client that has gone can keep the gateway waiting for it.
	longestFetch = 30 * time.Second
)

// fetcher is what a subscriber's connection remembers between fetches.
type fetcher struct {
	pace    pace
	cursors map[topicPartition]cursor
}

type topicPartition struct {
	topic     string
	partition int32
}

// cursor says that, under one view, no record survives between two offsets.
// Clients advance only past what they receive, and some spin or crash on an
// empty batch, so the gateway skips the gap on their behalf.
type cursor struct {
	view     *policy.View
	from, to int64
}

func subscriberFetch(s subscriber, request *kmsg.FetchRequest) (*kmsg.FetchResponse, error) {
	// A broker finds a fetch session by its id alone, and subscribers share an
	// account there. No session is ever opened, so clients send full requests.
	if request.SessionEpoch > 0 {
		return &kmsg.FetchResponse{ErrorCode: kerr.FetchSessionIDNotFound.Code}, nil
	}
	deadline := time.Now().Add(min(time.Duration(request.MaxWaitMillis)*time.Millisecond, longestFetch))
	if err := poll.Sleep(s.ctx, min(s.fetcher.pace.wait(), longestPause)); err != nil {
		return nil, err
	}
	for {
		round := fetchRound{session: s.session, asked: map[topicPartition]cursor{}, paused: s.fetcher.pace.wait() > 0}
		began := time.Now()
		response, err := round.run(request, min(deadline.Sub(began), longestWait))
		// A broker that answers early with nothing has its reasons, and asking again would spin.
		waitedOut := time.Since(began) > longestWait/2
		if err != nil || round.hasNews || !round.skipped && !waitedOut || time.Now().After(deadline) || s.accepting.Err() != nil {
			return response, err
		}
	}
}

// fetchRound is one round trip to the broker on behalf of a client's fetch.
type fetchRound struct {
	*session
	// asked has the client's offset in from, and the one sent to the broker in to.
	asked   map[topicPartition]cursor
	paused  bool // over quota: only the partitions' positions are passed on
	hasNews bool // a record or an error
	skipped bool
}

func (r *fetchRound) run(request *kmsg.FetchRequest, wait time.Duration) (*kmsg.FetchResponse, error) {
	before, err := r.asSubscriber()
	if err != nil {
		return nil, err
	}
	upstream, refused := r.translate(before, request)
	if r.hasNews = len(refused) > 0; !r.paused && !r.hasNews {
		upstream.MaxWaitMillis = int32(max(wait.Milliseconds(), 0))
	}
	response := kmsg.NewPtrFetchResponse()
	if len(upstream.Topics) > 0 {
		if response, err = upstream.RequestWith(r.ctx, r); err != nil {
			return nil, err
		}
	}

	// The broker may have held the request for long, so what goes out is decided by the policy of now.
	after, err := r.asSubscriber()
	if err != nil {
		return nil, err
	}
	answered, budget := response.Topics, inflateBudget/max(partitionsWithRecords(response), 1)
	response.Topics, response.SessionID, response.Brokers = refused, 0, nil
	for _, topic := range answered {
		asked := before.rights.Reads.ByTopic(topic.Topic)
		if asked == nil {
			continue
		}
		view := after.rights.Reads.ByAlias(asked.Alias)
		for i := range topic.Partitions {
			if partition := &topic.Partitions[i]; view == nil || view.Topic != topic.Topic {
				*partition, r.hasNews = failedFetch(partition.Partition, hiddenTopic), true
			} else {
				r.control(view, partition, budget)
			}
		}
		topic.Topic = asked.Alias
		response.Topics = append(response.Topics, topic)
	}
	return response, nil
}

// translate builds the broker's request from scratch, so that no field that
// would make the gateway a follower is carried over.
func (r *fetchRound) translate(s subscriber, request *kmsg.FetchRequest) (upstream *kmsg.FetchRequest, refused []kmsg.FetchResponseTopic) {
	upstream = kmsg.NewPtrFetchRequest()
	upstream.Version, upstream.IsolationLevel, upstream.Rack = request.Version, request.IsolationLevel, request.Rack
	upstream.MinBytes, upstream.MaxBytes = min(request.MinBytes, maxFetchBytes), min(request.MaxBytes, maxFetchBytes)
	if r.paused {
		upstream.MaxBytes = 1
	}
	for _, topic := range request.Topics {
		view := s.rights.Reads.ByAlias(topic.Topic)
		if view == nil {
			hidden := kmsg.FetchResponseTopic{Topic: topic.Topic}
			for _, p := range topic.Partitions {
				hidden.Partitions = append(hidden.Partitions, failedFetch(p.Partition, hiddenTopic))
			}
			refused = append(refused, hidden)
			continue
		}
		translated := kmsg.FetchRequestTopic{Topic: view.Topic}
		for _, p := range topic.Partitions {
			key, position := topicPartition{view.Topic, p.Partition}, cursor{view, p.FetchOffset, p.FetchOffset}
			if known := r.fetcher.cursors[key]; known.view == view && known.from == p.FetchOffset {
				position = known
			}
			r.asked[key] = position
			partition := kmsg.NewFetchRequestTopicPartition()
			partition.Partition, partition.FetchOffset = p.Partition, position.to
			partition.CurrentLeaderEpoch, partition.PartitionMaxBytes = p.CurrentLeaderEpoch, p.PartitionMaxBytes
			translated.Partitions = append(translated.Partitions, partition)
		}
		upstream.Topics = append(upstream.Topics, translated)
	}
	return upstream, refused
}

// control replaces a partition's records by what the view lets through.
func (r *fetchRound) control(view *policy.View, partition *kmsg.FetchResponseTopicPartition, budget int) {
	key := topicPartition{view.Topic, partition.Partition}
	position, fetched := r.asked[key], partition.RecordBatches
	partition.RecordBatches = []byte{} // some clients fail on null
	switch {
	case partition.ErrorCode != 0:
		delete(r.fetcher.cursors, key)
		if partition.ErrorCode == kerr.OffsetOutOfRange.Code && position.to != position.from {
			// That was the gateway's offset. The client's may still be in the log.
			partition.ErrorCode, r.skipped = 0, true
		} else {
			r.hasNews = true
		}
		return
	case position.view != view:
		// The controls changed meanwhile, and may let through what was skipped.
		r.skipped = true
		return
	case r.paused || len(fetched) == 0:
		return
	}

	result, err := view.Pipeline.Rewrite(fetched, position.to, budget)
	switch {
	case err != nil:
		r.logs.records.Error("records cannot be served", "option", view.Alias, "partition", partition.Partition, "error", err)
		partition.ErrorCode, r.hasNews = kerr.CorruptMessage.Code, true
	case len(result.Batches) > 0:
		partition.RecordBatches, r.hasNews = result.Batches, true
		partition.AbortedTransactions = abortedIn(result.Batches, partition.AbortedTransactions)
		r.fetcher.pace.charge(view.Quota, result.Delivered+result.Withheld, len(result.Batches))
		delete(r.fetcher.cursors, key)
	case result.Next > position.to:
		if r.fetcher.cursors == nil {
			r.fetcher.cursors = map[topicPartition]cursor{}
		}
		r.fetcher.cursors[key], r.skipped = cursor{view, position.from, result.Next}, true
	}
}

func partitionsWithRecords(response *kmsg.FetchResponse) (count int) {
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			if len(partition.RecordBatches) > 0 {
				count++
			}
		}
	}
	return count
}

func failedFetch(id int32, code int16) kmsg.FetchResponseTopicPartition {
	partition := kmsg.NewFetchResponseTopicPartition()
	partition.Partition, partition.ErrorCode, partition.HighWatermark, partition.RecordBatches = id, code, -1, []byte{}
	return partition
}
