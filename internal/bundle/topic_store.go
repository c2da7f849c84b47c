package bundle

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/poll"
)

const (
	attemptTimeout = 30 * time.Second
	wantedReplicas = 3
)

// TopicStore keeps a bundle in a compacted topic of one partition.
//
// Kafka has no lock, so all writers share one transactional id. Taking it
// fences the previous writer; whoever commits was not fenced since it read,
// and so checked its changes against the latest bundle.
type TopicStore struct {
	config kafka.Config
	topic  string

	mu       sync.Mutex
	reader   topicReader
	prepared bool
	producer *kgo.Client // holds the transactional id, until it fails
}

// NewTopicStore returns the store in topic. It reads with client, and connects a producer when it first writes.
func NewTopicStore(config kafka.Config, client *kgo.Client, topic string) *TopicStore {
	return &TopicStore{config: config, topic: topic, reader: topicReader{client: client, topic: topic}}
}

func (s *TopicStore) String() string { return "the topic " + s.topic }

// Close releases the producer.
func (s *TopicStore) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropProducer()
}

// Read implements Store.
func (s *TopicStore) Read(ctx context.Context, wait time.Duration) (*Bundle, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reader.read(ctx, wait, 0)
}

// Commit implements Store.
func (s *TopicStore) Commit(ctx context.Context, create bool, edit func(*Bundle)) (*Bundle, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.prepared {
		if err := s.prepare(ctx, create); err != nil {
			return nil, err
		}
		s.prepared = true
	}

	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		committed, err := s.attempt(ctx, create, edit)
		if err == nil {
			return committed, nil
		}
		// franz-go would recover the producer and carry on, past a writer that came in between.
		s.dropProducer()
		if errors.Is(err, kerr.TransactionalIDAuthorizationFailed) || errors.Is(err, kerr.TopicAuthorizationFailed) {
			return nil, fmt.Errorf("the account needs Read and Write on the topic %[1]s, and Write on the transactional id %[1]s (%[2]w)", s.topic, err)
		}
		// The pause is random, so that two writers stop fencing each other.
		if !worthRetrying(err) || poll.Sleep(ctx, rand.N(pause)) != nil {
			return nil, err
		}
	}
}

func worthRetrying(err error) bool {
	for _, lostRace := range []error{
		kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.InvalidTxnState, kerr.InvalidProducerIDMapping,
		kerr.ConcurrentTransactions, kerr.TransactionAbortable, kerr.OperationNotAttempted, context.DeadlineExceeded,
	} {
		if errors.Is(err, lostRace) {
			return true
		}
	}
	return kerr.IsRetriable(err) || kgo.IsRetryableBrokerErr(err)
}

func (s *TopicStore) attempt(ctx context.Context, create bool, edit func(*Bundle)) (*Bundle, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	if err := s.fence(ctx); err != nil {
		return nil, err
	}
	current, err := s.reader.read(ctx, 0, 0)
	draft, err := draftOf(current, err, create)
	if err != nil {
		return nil, err
	}
	edit(draft)
	records, err := recordsOf(current, draft)
	if err != nil || len(records) == 0 {
		return draft, err
	}

	if err := s.producer.BeginTransaction(); err != nil {
		return nil, err
	}
	if err := s.producer.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return nil, err
	}
	if err := s.producer.EndTransaction(ctx, kgo.TryCommit); err != nil {
		return nil, err
	}
	// The commit's reply comes before its marker, and readers see nothing until that.
	if _, err := s.reader.read(ctx, time.Second, records[len(records)-1].Offset+1); err != nil {
		return nil, err
	}
	return draft, nil
}

// fence takes the transactional id, which also settles whatever its last holder left open.
func (s *TopicStore) fence(ctx context.Context) (err error) {
	if s.producer != nil {
		return nil
	}
	s.producer, err = s.config.NewClient(
		kgo.TransactionalID(s.topic),
		kgo.TransactionTimeout(attemptTimeout),
		kgo.DefaultProduceTopic(s.topic),
		kgo.ProducerLinger(0),
		kgo.MetadataMinAge(50*time.Millisecond),
	)
	if err != nil {
		return err
	}
	_, _, err = s.producer.ProducerID(ctx)
	return err
}

func (s *TopicStore) dropProducer() {
	if s.producer != nil {
		s.producer.Close()
		s.producer = nil
	}
}

func recordsOf(current, draft *Bundle) ([]*kgo.Record, error) {
	keys := changedKeys(current, draft)
	var records []*kgo.Record
	if current == nil && len(keys) > 0 {
		header, err := json.Marshal(draft.Header)
		if err != nil {
			return nil, err
		}
		records = append(records, &kgo.Record{Key: []byte(headerKey), Value: header})
	}
	for _, key := range keys {
		record := &kgo.Record{Key: key.recordKey()}
		if entry := draft.entries[key]; entry != nil {
			record.Value = entry.stored
		}
		records = append(records, record)
	}
	return records, nil
}

// prepare creates the topic if need be, and refuses one whose settings could delete entries.
func (s *TopicStore) prepare(ctx context.Context, create bool) error {
	admin := kadm.NewClient(s.reader.client)
	policy, err := s.cleanupPolicy(ctx, admin)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		if !create {
			return fmt.Errorf("%w: there is no topic %s", ErrMissing, s.topic)
		}
		return s.createTopic(ctx, admin)
	}
	if err != nil {
		return fmt.Errorf("the account needs DescribeConfigs on the topic, to check that it keeps its entries (%w)", err)
	}
	if policy != "compact" {
		return fmt.Errorf("its cleanup.policy is %q, under which Kafka would delete entries; set it to compact", policy)
	}
	return nil
}

func (s *TopicStore) cleanupPolicy(ctx context.Context, admin *kadm.Client) (string, error) {
	described, err := admin.DescribeTopicConfigs(ctx, s.topic)
	if err != nil {
		return "", err
	}
	topic, err := described.On(s.topic, nil)
	for _, config := range topic.Configs {
		if config.Key == "cleanup.policy" {
			return config.MaybeValue(), nil
		}
	}
	return "", errors.Join(err, topic.Err)
}

func (s *TopicStore) createTopic(ctx context.Context, admin *kadm.Client) error {
	brokers, err := admin.ListBrokers(ctx)
	if err != nil {
		return err
	}
	replicas := int16(min(len(brokers), wantedReplicas))
	configs := map[string]*string{"cleanup.policy": new("compact")}
	created, err := admin.CreateTopic(ctx, 1, replicas, configs, s.topic)
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return fmt.Errorf("creating it, which needs Create on the topic: %w %s", err, created.ErrMessage)
	}
	// Every broker must know the topic, or the next reader may be told that the bundle is missing.
	return kafka.AwaitBrokers(ctx, s.reader.client, func(broker *kgo.Broker) (bool, error) {
		return kafka.KnowsTopic(ctx, broker, s.topic)
	})
}
