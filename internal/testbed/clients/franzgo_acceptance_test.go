//go:build acceptance

package clients_test

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"sluice.local/terraform-provider-sluice/internal/testbed/clients/driver"
)

var franzGo = driver.Actions{driver.Produce: franzProduce, driver.Consume: franzConsume, driver.Seek: franzSeek, driver.Copy: franzCopy}

// codecs are in the order of their numbers on the wire.
var codecs = []struct {
	name  string
	franz kgo.CompressionCodec
}{
	{"none", kgo.NoCompression()}, {"gzip", kgo.GzipCompression()}, {"snappy", kgo.SnappyCompression()},
	{"lz4", kgo.Lz4Compression()}, {"zstd", kgo.ZstdCompression()},
}

func franzOptions(job driver.Job, options ...kgo.Opt) []kgo.Opt {
	options = append(options, kgo.SeedBrokers(job.Address), kgo.SASL(scram.Auth{User: job.Username, Pass: job.Password}.AsSha512Mechanism()),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(500*time.Millisecond))
	for _, codec := range codecs {
		if codec.name == job.Codec {
			options = append(options, kgo.ProducerBatchCompression(codec.franz))
		}
	}
	if job.TransactionalID != "" {
		options = append(options, kgo.TransactionalID(job.TransactionalID))
	} else if !job.Idempotent {
		options = append(options, kgo.DisableIdempotentWrite())
	}
	return options
}

func recordsOf(topic string, values []string) (records []*kgo.Record) {
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: topic, Value: []byte(value)})
	}
	return records
}

func franzSend(ctx context.Context, client *kgo.Client, job driver.Job, batch driver.Batch) error {
	if job.TransactionalID != "" {
		if err := client.BeginTransaction(); err != nil {
			return err
		}
	}
	if err := client.ProduceSync(ctx, recordsOf(job.Topic, batch.Values)...).FirstErr(); err != nil || job.TransactionalID == "" {
		return err
	}
	return client.EndTransaction(ctx, kgo.TransactionEndTry(!batch.Abort))
}

func franzProduce(ctx context.Context, job driver.Job, _ func(driver.Event)) error {
	client, err := kgo.NewClient(franzOptions(job)...)
	if err != nil {
		return err
	}
	defer client.Close()
	for _, batch := range job.Batches {
		if err := franzSend(ctx, client, job, batch); err != nil {
			return err
		}
	}
	return nil
}

func franzRead(ctx context.Context, job driver.Job, report func(driver.Event), options ...kgo.Opt) error {
	client, err := kgo.NewClient(franzOptions(job, options...)...)
	if err != nil {
		return err
	}
	defer client.Close()
	for ctx.Err() == nil {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil && !errors.Is(err, context.Canceled) {
			return err
		}
		for r := range fetches.RecordsAll() {
			report(driver.Event{Record: &driver.Record{Topic: r.Topic, Partition: r.Partition, Offset: r.Offset, Value: string(r.Value)}})
		}
	}
	if job.Action == driver.Seek {
		return nil
	}
	return client.CommitUncommittedOffsets(context.WithoutCancel(ctx))
}

func franzConsume(ctx context.Context, job driver.Job, report func(driver.Event)) error {
	options := []kgo.Opt{
		kgo.ConsumerGroup(job.Group), kgo.HeartbeatInterval(500 * time.Millisecond), kgo.DisableAutoCommit(),
		kgo.OnPartitionsRevoked(func(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
			report(driver.Event{Revoked: revoked[job.Topic]})
		}),
	}
	switch job.Protocol {
	case driver.Eager:
		options = append(options, kgo.Balancers(kgo.RangeBalancer()))
	case driver.Cooperative:
		options = append(options, kgo.Balancers(kgo.CooperativeStickyBalancer()))
	case driver.KIP848:
		options = append(options, kgo.ServerSideBalancer())
	}
	if job.Pattern != "" {
		return franzRead(ctx, job, report, append(options, kgo.ConsumeRegex(), kgo.ConsumeTopics(job.Pattern))...)
	}
	return franzRead(ctx, job, report, append(options, kgo.ConsumeTopics(job.Topic))...)
}

func franzSeek(ctx context.Context, job driver.Job, report func(driver.Event)) error {
	return franzRead(ctx, job, report, kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{job.Topic: {0: kgo.NewOffset().AfterMilli(job.Since)}}))
}

func franzCopy(ctx context.Context, job driver.Job, _ func(driver.Event)) error {
	session, err := kgo.NewGroupTransactSession(franzOptions(job, kgo.ConsumerGroup(job.Group), kgo.ConsumeTopics(job.Topic))...)
	if err != nil {
		return err
	}
	defer session.Close()
	var values []string
	for len(values) < job.Count {
		fetches := session.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		fetches.EachRecord(func(r *kgo.Record) { values = append(values, string(r.Value)) })
	}
	if err := session.Begin(); err != nil {
		return err
	}
	if err := session.ProduceSync(ctx, recordsOf(job.Output, values)...).FirstErr(); err != nil {
		return err
	}
	_, err = session.End(ctx, kgo.TransactionEndTry(!job.Abort))
	return err
}
