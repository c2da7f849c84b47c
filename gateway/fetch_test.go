package gateway_test

import (
	"bytes"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/record"
)

// countAtBroker counts the requests of one kind that reach the embedded broker.
func (w *world) countAtBroker(key kmsg.Key) *atomic.Int32 {
	count := new(atomic.Int32)
	w.kafka.Fake.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		count.Add(1)
		return nil, nil, false
	})
	return count
}

func TestAConsumerMovesPastALongRunOfDroppedRecords(t *testing.T) {
	w := embeddedWorld(t)
	w.write(slices.Concat([]string{claim(1)}, slices.Repeat([]string{`"` + canary + `"`}, 20_000), []string{claim(2)})...)
	consumer := w.through(w.subscriber, kgo.ConsumeTopics(alias), kgo.FetchMaxPartitionBytes(20<<10))
	if got := w.consume(consumer, 2); !slices.Equal(got, []string{redacted(1), redacted(2)}) {
		t.Errorf("got %q", got)
	}
}

func TestDroppedRecordsAreScannedOnce(t *testing.T) {
	w := embeddedWorld(t)
	w.write(slices.Repeat([]string{"{}"}, 5000)...)
	fetches, conn, request := w.countAtBroker(kmsg.Fetch), w.connect(w.subscriber), fetchOf(alias, 0, 0)
	request.Topics[0].Partitions[0].PartitionMaxBytes = 1

	const rounds = 100 // more than there are batches
	for range rounds {
		if got := w.fetch(conn, request); got.ErrorCode != 0 || got.RecordBatches == nil || len(got.RecordBatches) > 0 {
			t.Fatalf("got %+v, want no error and zero bytes", got)
		}
	}
	w.write(claim(1))
	if got := w.fetch(conn, request); !bytes.Contains(got.RecordBatches, []byte(redacted(1))) || fetches.Load() != rounds+1 {
		t.Errorf("after %d fetches at the broker, got %q", fetches.Load(), got.RecordBatches)
	}
}

func TestAbortedTransactionsBeginAtWhatIsLeftOfThem(t *testing.T) {
	w := embeddedWorld(t)
	// Offset 0 is dropped and 1 is kept. Their abort markers follow at 2 and 3.
	var producers []*kgo.Client
	for _, value := range []string{"{}", claim(1)} {
		producer := w.direct(kgo.TransactionalID(value))
		w.check(producer.BeginTransaction())
		w.check(producer.ProduceSync(w.ctx, w.records(value)...).FirstErr())
		producers = append(producers, producer)
	}
	for _, producer := range producers {
		w.check(producer.EndTransaction(w.ctx, kgo.TryAbort))
	}

	request := fetchOf(alias, 0, 0)
	request.IsolationLevel = 1
	var starts []int64
	for _, aborted := range w.fetch(w.connect(w.subscriber), request).AbortedTransactions {
		starts = append(starts, aborted.FirstOffset)
	}
	if want := []int64{1, 2}; !slices.Equal(starts, want) {
		t.Errorf("the aborted transactions begin at %v, want %v", starts, want)
	}
}

func TestAWaitingFetchIsAnsweredByTheLatestPolicy(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*world)
		want   int16
	}{
		"revoked":   {func(w *world) { w.bundle.Delete("analytics/"+alias, bundle.Subscription{}) }, kerr.TopicAuthorizationFailed.Code},
		"tightened": {func(w *world) { w.bundle.Offer(alias, w.topic, schema, redacting) }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := embeddedWorld(t, func(w *world) { w.bundle.Offer(alias, w.topic, schema, bundle.Controls{}) })
			w.write(claim(0))
			fetches, waiting, probe := w.countAtBroker(kmsg.Fetch), w.connect(w.subscriber), w.connect(w.subscriber)
			answer := make(chan *kmsg.FetchResponse, 1)
			go func() {
				response, _ := fetchOf(alias, 1, time.Hour).RequestWith(w.ctx, waiting)
				answer <- response
			}()
			w.eventually("the fetch waits", func() bool { return fetches.Load() > 0 })
			test.change(w)
			w.eventually("the change is in force", func() bool {
				return !bytes.Contains(w.fetch(probe, fetchOf(alias, 0, 0)).RecordBatches, []byte(canary))
			})

			if test.want == 0 { // a revocation must not need a record to end the wait
				w.write(claim(1))
			}
			response := <-answer
			if response == nil {
				t.Fatal("the connection was closed")
			}
			got := response.Topics[0].Partitions[0]
			if got.ErrorCode != test.want || bytes.Contains(got.RecordBatches, []byte(canary)) || test.want == 0 && !bytes.Contains(got.RecordBatches, []byte(redacted(1))) {
				t.Errorf("got error %d and %q", got.ErrorCode, got.RecordBatches)
			}
		})
	}
}

func TestAQuotaHoldsBackAConnection(t *testing.T) {
	for name, quota := range map[string]bundle.Quota{
		"messages":  {MessagesPerSecond: new(0.001), MegabytesPerSecond: new(1000.0)},
		"megabytes": {MegabytesPerSecond: new(1e-9)},
	} {
		t.Run(name, func(t *testing.T) {
			w := embeddedWorld(t, func(w *world) { w.bundle.Offer(alias, w.topic, schema, bundle.Controls{Quota: &quota}) })
			w.write(claim(0))
			conn := w.connect(w.subscriber)
			first := w.fetch(conn, fetchOf(alias, 0, 0))
			w.write(claim(1))
			second := w.fetch(conn, fetchOf(alias, 1, 0))
			if len(first.RecordBatches) == 0 || len(second.RecordBatches) > 0 || second.ErrorCode != 0 || second.HighWatermark != 2 {
				t.Errorf("within the quota got %d bytes, and over it %+v", len(first.RecordBatches), second)
			}
		})
	}
}

func TestASubscriberGetsNoFetchSession(t *testing.T) {
	w := embeddedWorld(t)
	conn, request := w.connect(w.subscriber), fetchOf(alias, 0, 0)
	request.SessionEpoch = 0
	opened, err := request.RequestWith(w.ctx, conn)
	w.check(err)
	request.SessionID, request.SessionEpoch, request.Topics = 1, 1, nil
	borrowed, err := request.RequestWith(w.ctx, conn)
	w.check(err)
	if opened.SessionID != 0 || borrowed.ErrorCode != kerr.FetchSessionIDNotFound.Code {
		t.Errorf("opening gave the session %d, and using another's the error %d", opened.SessionID, borrowed.ErrorCode)
	}
}

func TestAnOptionWithoutItsKeyServesNothingAndSaysWhy(t *testing.T) {
	w := embeddedWorld(t, func(w *world) {
		w.bundle.Offer("hashed", "other", schema, bundle.Controls{Records: record.Controls{
			RecordKey: &record.KeyControl{Action: record.KeyHash, Hash: &record.Hash{Algorithm: "HMAC-SHA-256", Key: "absent"}},
		}})
		w.bundle.Put("analytics/hashed", bundle.Subscription{Pair: bundle.NewPair("analytics", "hashed")})
	})
	w.createTopic("other", 1)
	conn := w.connect(w.subscriber)
	lacking, other := w.fetch(conn, fetchOf("hashed", 0, 0)), w.fetch(conn, fetchOf(alias, 0, 0))
	if lacking.ErrorCode != kerr.TopicAuthorizationFailed.Code || other.ErrorCode != 0 || !strings.Contains(w.gateway.Log(), "SLUICE_KEY_ABSENT") {
		t.Errorf("the option without its key gave %d, the other %d; the log is\n%s", lacking.ErrorCode, other.ErrorCode, w.gateway.Log())
	}
}
