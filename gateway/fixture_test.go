package gateway_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/bundle/bundletest"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/poll"
	"sluice.local/terraform-provider-sluice/internal/record"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func TestMain(m *testing.M) { acctest.Main(m) }

const (
	alias  = "claims.research"
	canary = "canary-123"
	schema = `{"type":"object","required":["n"],"properties":{"n":{"type":"integer"},"ssn":{"type":"string"}}}`
)

var redacting = bundle.Controls{Records: record.Controls{
	SchemaFiltering: true,
	RecordKey:       &record.KeyControl{Action: record.KeyDrop},
	Redactions:      []record.Redaction{{Path: "$.ssn", Replace: new("X")}},
}}

// world is a topic, offered to one subscriber through a running gateway.
type world struct {
	t          *testing.T
	ctx        context.Context
	kafka      *testbed.Kafka
	bundle     *bundletest.Bundle
	gateway    *testbed.Gateway
	topic      string
	subscriber testbed.Account
	// A setUp may add to what the gateway starts with.
	env, args []string
}

// newWorld calls each setUp on the bundle before the gateway starts.
func newWorld(t *testing.T, cluster *testbed.Kafka, setUp ...func(*world)) *world {
	acctest.GatewayBinary(t)
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	t.Cleanup(cancel)
	w := &world{t: t, ctx: ctx, kafka: cluster, bundle: bundletest.File(t), topic: acctest.Name("secret-topic")}
	w.createTopic(w.topic, len(cluster.Bootstrap))
	w.bundle.Offer(alias, w.topic, schema, redacting)
	w.subscriber.Username, w.subscriber.Password = w.bundle.Subscribe("analytics", alias)
	for _, change := range setUp {
		change(w)
	}
	w.gateway = w.startGateway()
	return w
}

func (w *world) startGateway() *testbed.Gateway {
	return acctest.Gateway(w.t, append(w.kafka.Env(), w.env...), append(w.args, "--bundle", w.bundle.Path)...)
}

func embeddedWorld(t *testing.T, setUp ...func(*world)) *world {
	t.Parallel()
	return newWorld(t, acctest.EmbeddedKafka(t), setUp...)
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// eventually waits for a change to the bundle or the cluster to show.
func (w *world) eventually(what string, holds func() bool) {
	w.t.Helper()
	if err := poll.Until(w.ctx, func() (bool, error) { return holds(), nil }); err != nil {
		w.t.Fatalf("waiting until %s: %v", what, err)
	}
}

func (w *world) direct(options ...kgo.Opt) *kgo.Client {
	return acctest.Client(w.t, w.kafka.Bootstrap[0], w.kafka.Admin, options...)
}

func (w *world) through(account testbed.Account, options ...kgo.Opt) *kgo.Client {
	return acctest.Client(w.t, w.gateway.Address, account, options...)
}

func (w *world) createTopic(name string, partitions int) {
	w.t.Helper()
	_, err := acctest.Admin(w.t, w.kafka).CreateTopic(w.ctx, int32(partitions), int16(len(w.kafka.Bootstrap)), nil, name)
	w.check(err)
	w.check(kafka.AwaitBrokers(w.ctx, w.direct(), func(broker *kgo.Broker) (bool, error) { return kafka.KnowsTopic(w.ctx, broker, name) }))
}

func claim(n int) string    { return fmt.Sprintf(`{"n":%d,"ssn":%q,"extra":%[2]q}`, n, canary) }
func redacted(n int) string { return fmt.Sprintf(`{"n":%d,"ssn":"X"}`, n) }

func (w *world) records(values ...string) (records []*kgo.Record) {
	for _, value := range values {
		records = append(records, &kgo.Record{
			Topic: w.topic, Key: []byte(canary), Value: []byte(value), Headers: []kgo.RecordHeader{{Key: "patient", Value: []byte(canary)}},
		})
	}
	return records
}

// write produces to partition 0, uncompressed so that a leak would show in the bytes.
func (w *world) write(values ...string) {
	w.t.Helper()
	producer := w.direct(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(16<<10))
	w.check(producer.ProduceSync(w.ctx, w.records(values...)...).FirstErr())
}

func (w *world) consume(consumer *kgo.Client, count int) (values []string) {
	w.t.Helper()
	for len(values) < count {
		fetches := consumer.PollFetches(w.ctx)
		w.check(fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) { values = append(values, string(r.Value)) })
	}
	return values
}

// dial opens one connection to the gateway, and signs in if there is an account.
func (w *world) dial(account testbed.Account) (*kafka.Conn, error) {
	var config kafka.Config
	if account.Username != "" {
		config.SASL = scram.Auth{User: account.Username, Pass: account.Password}.AsSha512Mechanism()
	}
	return w.dialWith(config)
}

func (w *world) dialWith(config kafka.Config) (*kafka.Conn, error) {
	conn, err := config.Dial(w.ctx, w.gateway.Address)
	if err != nil {
		return nil, err
	}
	w.t.Cleanup(func() { _ = conn.Close() })
	return conn, conn.SignIn(w.ctx)
}

func (w *world) connect(account testbed.Account) *kafka.Conn {
	w.t.Helper()
	conn, err := w.dial(account)
	w.check(err)
	return conn
}

// serves reports whether a connection, which may have failed, can read the alias.
func (w *world) serves(conn *kafka.Conn, err error) bool {
	if err != nil {
		return false
	}
	response, err := fetchOf(alias, 0, 0).RequestWith(w.ctx, conn)
	return err == nil && response.Topics[0].Partitions[0].ErrorCode == 0
}

func fetchOf(topic string, offset int64, wait time.Duration) *kmsg.FetchRequest {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.FetchOffset, partition.PartitionMaxBytes = offset, 1<<20
	request := kmsg.NewPtrFetchRequest()
	request.Version, request.MinBytes, request.MaxWaitMillis = 12, 1, int32(wait.Milliseconds())
	request.Topics = []kmsg.FetchRequestTopic{{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	return request
}

func (w *world) fetch(conn *kafka.Conn, request *kmsg.FetchRequest) kmsg.FetchResponseTopicPartition {
	w.t.Helper()
	response, err := request.RequestWith(w.ctx, conn)
	w.check(err)
	return response.Topics[0].Partitions[0]
}
