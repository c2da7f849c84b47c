// Package topictest is a second client for tests of topics. It shares no code
// with package topic, and each change returns once every broker shows it.
package topictest

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/poll"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

// Operator is a super user who works on the cluster by hand. An error fails the test.
type Operator struct {
	Admin  *kadm.Client
	t      testing.TB
	client *kgo.Client
	kafka  *testbed.Kafka
}

// New returns an operator whose connections end with the test.
func New(t testing.TB, cluster *testbed.Kafka) *Operator {
	client := acctest.Client(t, cluster.Bootstrap[0], cluster.Admin)
	return &Operator{Admin: kadm.NewClient(client), t: t, client: client, kafka: cluster}
}

func (o *Operator) must(errs ...error) {
	o.t.Helper()
	if err := errors.Join(errs...); err != nil {
		o.t.Fatal(err)
	}
}

func (o *Operator) await(shows func(ctx context.Context, broker kmsg.Requestor) (bool, error)) {
	o.t.Helper()
	ctx, cancel := context.WithTimeout(o.t.Context(), 30*time.Second)
	defer cancel()
	o.must(kafka.AwaitBrokers(ctx, o.client, func(broker *kgo.Broker) (bool, error) { return shows(ctx, broker) }))
}

// AwaitLayout waits until the topic, which has no partitions where it is unknown, satisfies shows.
func (o *Operator) AwaitLayout(name string, shows func(kmsg.MetadataResponseTopic) bool) {
	o.t.Helper()
	o.await(func(ctx context.Context, broker kmsg.Requestor) (bool, error) {
		t, err := layout(ctx, broker, name)
		return err == nil && shows(t), err
	})
}

func layout(ctx context.Context, broker kmsg.Requestor, name string) (kmsg.MetadataResponseTopic, error) {
	response, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &name}}}).RequestWith(ctx, broker)
	if err != nil {
		return kmsg.MetadataResponseTopic{}, err
	}
	t := response.Topics[0]
	slices.SortFunc(t.Partitions, func(a, b kmsg.MetadataResponseTopicPartition) int { return int(a.Partition - b.Partition) })
	return t, nil
}

// Layout returns a topic with its partitions in order. It has none if it does not exist.
func (o *Operator) Layout(name string) kmsg.MetadataResponseTopic {
	o.t.Helper()
	t, err := layout(o.t.Context(), o.client, name)
	o.must(err)
	return t
}

// Exists reports whether the cluster has the topic.
func (o *Operator) Exists(name string) bool { return len(o.Layout(name).Partitions) > 0 }

// Create makes topics with the broker's replication factor.
func (o *Operator) Create(partitions int32, config map[string]string, names ...string) {
	o.t.Helper()
	values := map[string]*string{}
	for key, value := range config {
		values[key] = &value
	}
	created, err := o.Admin.CreateTopics(o.t.Context(), partitions, -1, values, names...)
	o.must(err, created.Error())
	o.AwaitLayout(names[len(names)-1], func(t kmsg.MetadataResponseTopic) bool { return len(t.Partitions) > 0 })
}

// Delete removes a topic.
func (o *Operator) Delete(name string) {
	o.t.Helper()
	_, err := o.Admin.DeleteTopic(o.t.Context(), name)
	o.must(err)
	o.AwaitLayout(name, func(t kmsg.MetadataResponseTopic) bool { return len(t.Partitions) == 0 })
}

// Grow gives a topic that many partitions.
func (o *Operator) Grow(name string, partitions int) {
	o.t.Helper()
	grown, err := o.Admin.UpdatePartitions(o.t.Context(), partitions, name)
	o.must(err, grown.Error())
	o.AwaitLayout(name, func(t kmsg.MetadataResponseTopic) bool { return len(t.Partitions) == partitions })
}

// Set overrides one setting.
func (o *Operator) Set(name, key, value string) {
	o.t.Helper()
	altered, err := o.Admin.AlterTopicConfigs(o.t.Context(), []kadm.AlterConfig{{Name: key, Value: &value}}, name)
	o.must(err)
	o.must(altered[0].Err)
	o.await(func(ctx context.Context, broker kmsg.Requestor) (bool, error) {
		values, err := overrides(ctx, broker, name)
		return values[key] == value, err
	})
}

// Overrides returns the settings made on a topic itself.
func (o *Operator) Overrides(name string) map[string]string {
	o.t.Helper()
	values, err := overrides(o.t.Context(), o.client, name)
	o.must(err)
	return values
}

func overrides(ctx context.Context, broker kmsg.Requestor, name string) (map[string]string, error) {
	request := kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name}}}
	response, err := request.RequestWith(ctx, broker)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, config := range response.Resources[0].Configs {
		if config.Source == kmsg.ConfigSourceDynamicTopicConfig {
			values[config.Name] = *config.Value
		}
	}
	return values, kerr.ErrorForCode(response.Resources[0].ErrorCode)
}

// Write puts count records of a kilobyte and of that age in each partition.
func (o *Operator) Write(name string, count int, age time.Duration, options ...kgo.Opt) {
	o.t.Helper()
	// A client of its own, since one that has produced remembers the topic's id.
	producer, err := o.kafka.Client(o.kafka.Admin, append(options, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DisableIdempotentWrite(),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.MetadataMinAge(10*time.Millisecond))...)
	o.must(err)
	defer producer.Close()
	var records []*kgo.Record
	for _, p := range o.Layout(name).Partitions {
		for range count {
			records = append(records, &kgo.Record{Topic: name, Partition: p.Partition, Key: []byte("k"), Value: make([]byte, 1024), Timestamp: time.Now().Add(-age)})
		}
	}
	o.must(producer.ProduceSync(o.t.Context(), records...).FirstErr())
}

// Records counts what a topic holds.
func (o *Operator) Records(name string) (count int64) {
	o.t.Helper()
	ctx, cancel := context.WithTimeout(kadm.WithAuthorizedOps(o.t.Context()), 30*time.Second) // which skips kadm's cache
	defer cancel()
	var failure error
	err := poll.Until(ctx, func() (bool, error) {
		starts, startErr := o.Admin.ListStartOffsets(ctx, name)
		ends, endErr := o.Admin.ListEndOffsets(ctx, name)
		count, failure = 0, errors.Join(startErr, endErr, starts.Error(), ends.Error())
		ends.Each(func(end kadm.ListedOffset) { count += end.Offset - starts[name][end.Partition].Offset })
		return failure == nil, nil
	})
	o.must(err, failure)
	return count
}

// Grant adds one user's ACLs to a builder.
type Grant func(b *kadm.ACLBuilder, user string) *kadm.ACLBuilder

// User adds an account with these ACLs. It returns once they are in force.
func (o *Operator) User(grants ...Grant) testbed.Account {
	o.t.Helper()
	name := acctest.Name("user")
	for _, grant := range grants {
		created, err := o.Admin.CreateACLs(o.t.Context(), grant(kadm.NewACLs(), "User:"+name))
		o.must(err)
		for _, one := range created {
			o.must(one.Err)
		}
	}
	// Brokers apply changes in order, so one that lets the user in has the ACLs too.
	account, err := o.kafka.CreateUser(o.t.Context(), name)
	o.must(err)
	return account
}

// Allow grants operations on the topics with a prefix.
func Allow(prefix string, operations ...kadm.ACLOperation) Grant {
	return func(b *kadm.ACLBuilder, user string) *kadm.ACLBuilder {
		return b.Allow(user).AllowHosts("*").Topics(prefix).ResourcePatternType(kadm.ACLPatternPrefixed).Operations(operations...)
	}
}

// Deny forbids operations on one topic.
func Deny(name string, operations ...kadm.ACLOperation) Grant {
	return func(b *kadm.ACLBuilder, user string) *kadm.ACLBuilder {
		return b.Deny(user).DenyHosts("*").Topics(name).ResourcePatternType(kadm.ACLPatternLiteral).Operations(operations...)
	}
}
