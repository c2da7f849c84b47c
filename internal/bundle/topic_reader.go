package bundle

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/poll"
)

const (
	// headerKey is the first record, and is never written again. A topic that has
	// lost records from its start has therefore lost its header, which shows.
	headerKey = "header"

	readTimeout   = 15 * time.Second
	fetchSize     = 8 << 20
	readCommitted = 1
	earliest      = -2
	latest        = -1
)

func (k Key) recordKey() []byte { return []byte(string(k.Kind) + "/" + k.Name) }

// topicReader folds the bundle topic into a snapshot. It fetches by hand, since
// only the last stable offset tells that a commit has been read whole.
type topicReader struct {
	client *kgo.Client
	topic  string

	leader   *kgo.Broker // nil until the topic has been found
	topicID  [16]byte
	next     int64
	folded   *Bundle
	snapshot *Bundle // nil when folded has changed since
}

// read returns the committed bundle, once the reader is at or past the offset atLeast.
func (r *topicReader) read(ctx context.Context, wait time.Duration, atLeast int64) (*Bundle, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+readTimeout)
	defer cancel()

	var failure error
	err := poll.Until(ctx, func() (bool, error) {
		failure = r.catchUp(ctx, wait)
		if failure == nil {
			return r.next >= atLeast, nil
		}
		// Starting over is the one recovery that cannot miss a deletion.
		r.leader = nil
		if code, ok := errors.AsType[*kerr.Error](failure); ok && !code.Retriable || errors.Is(failure, ErrMissing) || errors.Is(failure, errNotBundle) {
			return false, failure
		}
		return false, nil
	})
	switch {
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return nil, fmt.Errorf("cannot read the bundle: the account needs Read on the topic %s (%w)", r.topic, err)
	case err != nil && failure != nil:
		return nil, failure
	case err != nil:
		return nil, fmt.Errorf("reading the topic %s: %w", r.topic, err)
	case r.folded.Header == Header{} && len(r.folded.entries) == 0:
		return nil, fmt.Errorf("%w: the topic %s is empty", ErrMissing, r.topic)
	}
	if err := r.folded.check(); err != nil {
		return nil, fmt.Errorf("reading the topic %s: %w", r.topic, err)
	}
	if r.snapshot == nil {
		r.snapshot = r.folded.Clone()
		r.snapshot.Revision = r.next
	}
	return r.snapshot, nil
}

var errNotBundle = errors.New("not a bundle")

func (r *topicReader) catchUp(ctx context.Context, wait time.Duration) error {
	if r.leader == nil {
		if err := r.start(ctx); err != nil {
			return err
		}
		wait = 0
	}
	// Only a leader that knows the true end answers this. Any replica serves a fetch, however far behind.
	end, err := r.offset(ctx, latest)
	if err != nil {
		return err
	}
	for {
		stable, err := r.fetch(ctx, wait)
		if err != nil || r.next >= max(stable, end) {
			return err
		}
		wait = fileInterval
	}
}

func (r *topicReader) start(ctx context.Context) error {
	request := kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &r.topic}}}
	response, err := request.RequestWith(ctx, r.client)
	if err != nil {
		return err
	}
	if len(response.Topics) != 1 {
		return kerr.UnknownServerError
	}
	topic := response.Topics[0]
	switch err := kerr.ErrorForCode(topic.ErrorCode); {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return fmt.Errorf("%w: there is no topic %s", ErrMissing, r.topic)
	case err != nil:
		return err
	case len(topic.Partitions) != 1:
		return fmt.Errorf("the topic %s is %w: it has %d partitions, and a bundle has one", r.topic, errNotBundle, len(topic.Partitions))
	case topic.Partitions[0].Leader < 0:
		return fmt.Errorf("the topic %s: %w", r.topic, kerr.LeaderNotAvailable)
	}

	r.leader, r.topicID = r.client.Broker(int(topic.Partitions[0].Leader)), topic.TopicID
	r.folded, r.snapshot = &Bundle{entries: map[Key]*Entry{}}, nil
	r.next, err = r.offset(ctx, earliest)
	return err
}

func (r *topicReader) offset(ctx context.Context, which int64) (int64, error) {
	partition := kmsg.NewListOffsetsRequestTopicPartition()
	partition.Timestamp = which
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = readCommitted
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: r.topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition}}}
	response, err := request.RequestWith(ctx, r.leader)
	if err != nil {
		return 0, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return 0, kerr.UnknownServerError
	}
	answer := response.Topics[0].Partitions[0]
	return answer.Offset, kerr.ErrorForCode(answer.ErrorCode)
}

// fetch folds in the next records, and returns the last stable offset.
func (r *topicReader) fetch(ctx context.Context, wait time.Duration) (int64, error) {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.FetchOffset, partition.PartitionMaxBytes = r.next, fetchSize
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel, request.MinBytes, request.MaxWaitMillis = readCommitted, 1, int32(wait.Milliseconds())
	request.Topics = []kmsg.FetchRequestTopic{{Topic: r.topic, TopicID: r.topicID, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	response, err := request.RequestWith(ctx, r.leader)
	if err != nil {
		return 0, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return 0, errors.New("the broker left the bundle out of its reply")
	}

	options := kgo.ProcessFetchPartitionOpts{Offset: r.next, IsolationLevel: kgo.ReadCommitted(), Topic: r.topic}
	fetched, next := kgo.ProcessFetchPartition(options, &response.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	if fetched.Err != nil {
		return 0, fetched.Err
	}
	for _, record := range fetched.Records {
		if err := r.fold(record); err != nil {
			return 0, err
		}
	}
	r.next = next
	return fetched.LastStableOffset, nil
}

func (r *topicReader) fold(record *kgo.Record) error {
	r.snapshot = nil
	if string(record.Key) == headerKey {
		if err := json.Unmarshal(record.Value, &r.folded.Header); err != nil {
			return fmt.Errorf("the topic %s is %w: its header is damaged: %w", r.topic, errNotBundle, err)
		}
		return nil
	}
	kind, name, _ := strings.Cut(string(record.Key), "/")
	if key := (Key{Kind(kind), name}); record.Value == nil {
		delete(r.folded.entries, key)
	} else {
		r.folded.entries[key] = readEntry(key, record.Value)
	}
	return nil
}
