// Command kafkago drives Segment's kafka-go.
package main

import (
	"context"
	"errors"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl/scram"

	"sluice.local/client-drivers/driver"
)

func main() {
	driver.Serve(driver.Actions{driver.Produce: produce, driver.Consume: consume, driver.Seek: seek})
}

func produce(ctx context.Context, job driver.Job, _ func(driver.Event)) error {
	mechanism, err := scram.Mechanism(scram.SHA512, job.Username, job.Password)
	if err != nil {
		return err
	}
	transport := &kafka.Transport{SASL: mechanism}
	defer transport.CloseIdleConnections()
	writer := &kafka.Writer{
		Addr: kafka.TCP(job.Address), Topic: job.Topic, Transport: transport,
		RequiredAcks: kafka.RequireAll, BatchTimeout: 100 * time.Millisecond,
		Balancer: kafka.BalancerFunc(func(kafka.Message, ...int) int { return 0 }),
	}
	defer writer.Close()
	if err := writer.Compression.UnmarshalText([]byte(job.Codec)); err != nil {
		return err
	}
	for _, batch := range job.Batches {
		var messages []kafka.Message
		for _, value := range batch.Values {
			messages = append(messages, kafka.Message{Value: []byte(value)})
		}
		if err := writer.WriteMessages(ctx, messages...); err != nil {
			return err
		}
	}
	return nil
}

func newReader(job driver.Job, group string) (*kafka.Reader, error) {
	mechanism, err := scram.Mechanism(scram.SHA512, job.Username, job.Password)
	if err != nil {
		return nil, err
	}
	return kafka.NewReader(kafka.ReaderConfig{
		Brokers: []string{job.Address}, Topic: job.Topic, GroupID: group,
		Dialer:         &kafka.Dialer{SASLMechanism: mechanism, Timeout: 10 * time.Second},
		IsolationLevel: kafka.ReadCommitted,
		MaxWait:        2 * time.Second, HeartbeatInterval: 500 * time.Millisecond, CommitInterval: time.Second,
	}), nil
}

// reportRecords closes the reader when the job is stopped, which commits a group's offsets.
func reportRecords(ctx context.Context, reader *kafka.Reader, report func(driver.Event)) error {
	for {
		m, err := reader.ReadMessage(ctx)
		if ctx.Err() != nil {
			return reader.Close()
		} else if err != nil {
			return errors.Join(err, reader.Close())
		}
		report(driver.Event{Record: &driver.Record{Topic: m.Topic, Partition: int32(m.Partition), Offset: m.Offset, Value: string(m.Value)}})
	}
}

func consume(ctx context.Context, job driver.Job, report func(driver.Event)) error {
	reader, err := newReader(job, job.Group)
	if err != nil {
		return err
	}
	return reportRecords(ctx, reader, report)
}

func seek(ctx context.Context, job driver.Job, report func(driver.Event)) error {
	reader, err := newReader(job, "")
	if err != nil {
		return err
	}
	if err := reader.SetOffsetAt(ctx, time.UnixMilli(job.Since)); err != nil {
		return errors.Join(err, reader.Close())
	}
	return reportRecords(ctx, reader, report)
}
