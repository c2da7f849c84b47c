// Command sarama drives IBM's sarama.
package main

import (
	"context"
	"errors"
	"time"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"

	"sluice.local/client-drivers/driver"
)

func main() {
	driver.Serve(driver.Actions{driver.Produce: produce, driver.Consume: consume, driver.Seek: seek, driver.Copy: copyRecords})
}

type scramClient struct{ *scram.ClientConversation }

func (c *scramClient) Begin(username, password, authzID string) error {
	client, err := scram.SHA512.NewClient(username, password, authzID)
	if err == nil {
		c.ClientConversation = client.NewConversation()
	}
	return err
}

// configure leaves Version at its default, as most applications do.
func configure(job driver.Job) *sarama.Config {
	config := sarama.NewConfig()
	sasl := &config.Net.SASL
	sasl.Enable, sasl.Mechanism, sasl.User, sasl.Password = true, sarama.SASLTypeSCRAMSHA512, job.Username, job.Password
	sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{} }

	config.Consumer.IsolationLevel = sarama.ReadCommitted
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Group.Heartbeat.Interval = 500 * time.Millisecond
	if job.Protocol == driver.Cooperative {
		config.Consumer.Group.Rebalance.GroupStrategies = []sarama.BalanceStrategy{sarama.NewBalanceStrategyCooperativeSticky()}
	}
	return config
}

func newProducer(job driver.Job) (sarama.SyncProducer, error) {
	config := configure(job)
	config.Net.MaxOpenRequests = 1 // sarama asks this of an idempotent producer.
	config.Producer.Idempotent = job.Idempotent
	config.Producer.Transaction.ID = job.TransactionalID
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Return.Successes = true
	config.Producer.Partitioner = sarama.NewManualPartitioner
	config.Producer.Flush.Frequency = 100 * time.Millisecond
	if err := config.Producer.Compression.UnmarshalText([]byte(job.Codec)); err != nil {
		return nil, err
	}
	return sarama.NewSyncProducer([]string{job.Address}, config)
}

func send(producer sarama.SyncProducer, topic string, values []string) error {
	var messages []*sarama.ProducerMessage
	for _, value := range values {
		messages = append(messages, &sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder(value)})
	}
	return producer.SendMessages(messages)
}

func transact(producer sarama.SyncProducer, abort bool, work func() error) error {
	if !producer.IsTransactional() {
		return work()
	}
	if err := producer.BeginTxn(); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	if abort {
		return producer.AbortTxn()
	}
	return producer.CommitTxn()
}

func produce(_ context.Context, job driver.Job, _ func(driver.Event)) error {
	producer, err := newProducer(job)
	if err != nil {
		return err
	}
	defer producer.Close()
	for _, batch := range job.Batches {
		if err := transact(producer, batch.Abort, func() error { return send(producer, job.Topic, batch.Values) }); err != nil {
			return err
		}
	}
	return nil
}

// claimHandler is a group's handler that needs no set-up.
type claimHandler func(sarama.ConsumerGroupSession, sarama.ConsumerGroupClaim)

func (claimHandler) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (claimHandler) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (h claimHandler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	h(session, claim)
	return nil
}

func join(ctx context.Context, job driver.Job, handler claimHandler) error {
	group, err := sarama.NewConsumerGroup([]string{job.Address}, job.Group, configure(job))
	if err != nil {
		return err
	}
	for err == nil && ctx.Err() == nil {
		err = group.Consume(ctx, []string{job.Topic}, handler)
	}
	if errors.Is(err, context.Canceled) {
		err = nil
	}
	return errors.Join(err, group.Close())
}

func eventOf(m *sarama.ConsumerMessage) driver.Event {
	return driver.Event{Record: &driver.Record{Topic: m.Topic, Partition: m.Partition, Offset: m.Offset, Value: string(m.Value)}}
}

func consume(ctx context.Context, job driver.Job, report func(driver.Event)) error {
	return join(ctx, job, func(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) {
		for message := range claim.Messages() {
			session.MarkMessage(message, "")
			report(eventOf(message))
		}
		report(driver.Event{Revoked: []int32{claim.Partition()}})
	})
}

func seek(ctx context.Context, job driver.Job, report func(driver.Event)) error {
	client, err := sarama.NewClient([]string{job.Address}, configure(job))
	if err != nil {
		return err
	}
	defer client.Close()
	offset, err := client.GetOffset(job.Topic, 0, job.Since)
	if err != nil {
		return err
	}
	consumer, err := sarama.NewConsumerFromClient(client)
	if err != nil {
		return err
	}
	partition, err := consumer.ConsumePartition(job.Topic, 0, offset)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, partition.AsyncClose)
	for message := range partition.Messages() {
		report(eventOf(message))
	}
	return nil
}

func copyRecords(ctx context.Context, job driver.Job, _ func(driver.Event)) error {
	producer, err := newProducer(job)
	if err != nil {
		return err
	}
	defer producer.Close()
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	copyErr := errors.New("stopped before the records came")
	err = join(ctx, job, func(_ sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) {
		var values []string
		for message := range claim.Messages() {
			if values = append(values, string(message.Value)); len(values) == job.Count {
				copyErr = transact(producer, job.Abort, func() error {
					return errors.Join(send(producer, job.Output, values), producer.AddMessageToTxn(message, job.Group, nil))
				})
				leave()
			}
		}
	})
	return errors.Join(err, copyErr)
}
