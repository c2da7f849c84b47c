//go:build acceptance

package gateway_test

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/guardrail"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

type settings = map[string]string

// The broker's default retention, a week, is over this policy's maximum.
func withLimits(w *world) {
	w.bundle.Put("limits", bundle.TopicPolicy{TopicPolicy: guardrail.TopicPolicy{
		Topic: "guarded-.*",
		Configs: map[string]guardrail.Limit{
			"retention.ms":   {Min: new(int64(1000)), Max: new(int64(86_400_000))},
			"segment.ms":     {Min: new(int64(300_000)), Action: guardrail.Override, OverrideValue: new("300000")},
			"cleanup.policy": {Values: []string{"delete"}, Action: guardrail.Info},
		},
		Blacklist: &guardrail.Blacklist{Values: []string{"unclean.leader.election.enable"}},
	}})
}

func newTopic(name string, partitions int32, pairs ...string) kmsg.CreateTopicsRequestTopic {
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: partitions, ReplicationFactor: 1}
	for i := 0; i < len(pairs); i += 2 {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: pairs[i], Value: &pairs[i+1]})
	}
	return topic
}

// wantAtBroker waits until the topic's own settings are exactly these.
func (w *world) wantAtBroker(topic string, want settings) {
	w.t.Helper()
	admin := acctest.Admin(w.t, w.kafka)
	w.eventually(topic+" has its settings", func() bool {
		described, err := admin.DescribeTopicConfigs(w.ctx, topic)
		w.check(err)
		got := settings{}
		for _, config := range described[0].Configs {
			if config.Source == kmsg.ConfigSourceDynamicTopicConfig {
				got[config.Key] = config.MaybeValue()
			}
		}
		return described[0].Err == nil && maps.Equal(got, want)
	})
}

func (w *world) wantAbsent(topics ...string) {
	w.t.Helper()
	// Creating one more is a barrier: the broker then knows all earlier ones.
	w.createTopic(acctest.Name("barrier"), 1)
	listed, err := acctest.Admin(w.t, w.kafka).ListTopics(w.ctx)
	w.check(err)
	for _, topic := range topics {
		if listed.Has(topic) {
			w.t.Errorf("%s exists", topic)
		}
	}
}

func TestEachTopicOfACreationIsJudgedAlone(t *testing.T) {
	w := newWorld(t, acctest.Kafka(t), withLimits, withNarrowTopics)
	placed := newTopic("guarded-placed", -1, "retention.ms", "1000")
	placed.ReplicationFactor = -1
	for partition := range int32(5) {
		placed.ReplicaAssignment = append(placed.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: partition, Replicas: []int32{0}})
	}
	request := kmsg.CreateTopicsRequest{TimeoutMillis: 30_000, Topics: []kmsg.CreateTopicsRequestTopic{
		newTopic("guarded-lawful", -1, "retention.ms", "1000", "segment.ms", "1", "cleanup.policy", "compact"),
		newTopic("guarded-default", 1),
		newTopic("guarded-repeated-key", 1, "retention.ms", "1000", "retention.ms", "1"),
		newTopic("guarded-twice", 1, "retention.ms", "1000"), newTopic("guarded-twice", 1, "retention.ms", "1"),
		placed,
	}}
	response, err := request.RequestWith(w.ctx, w.through(w.kafka.Admin))
	w.check(err)
	violation := kerr.PolicyViolation.Code
	want := map[string]int16{"guarded-lawful": 0, "guarded-default": violation, "guarded-repeated-key": violation, "guarded-twice": kerr.InvalidRequest.Code, "guarded-placed": violation}
	got := map[string]int16{}
	for _, topic := range response.Topics {
		got[topic.Topic] = topic.ErrorCode
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	w.wantAtBroker("guarded-lawful", settings{"retention.ms": "1000", "segment.ms": "300000", "cleanup.policy": "compact"})

	for version := range int16(5) {
		implicit := kmsg.MetadataRequest{Version: version, AllowAutoTopicCreation: true, Topics: []kmsg.MetadataRequestTopic{{Topic: new("guarded-implicit")}}}
		_, err := implicit.RequestWith(w.ctx, w.connect(w.kafka.Admin))
		w.check(err)
	}
	w.wantAbsent("guarded-default", "guarded-repeated-key", "guarded-twice", "guarded-placed", "guarded-implicit")
	for _, action := range []string{`"action":"BLOCK"`, `"action":"INFO"`, `"action":"OVERRIDE"`} {
		if !strings.Contains(w.gateway.Log(), action) {
			t.Errorf("the log has no %s", action)
		}
	}
}

func TestNoOtherRequestGetsAroundALimit(t *testing.T) {
	w := newWorld(t, acctest.Kafka(t), withLimits, withNarrowTopics)
	topic, admin := acctest.Name("guarded"), kadm.NewClient(w.through(w.kafka.Admin))
	_, err := admin.CreateTopic(w.ctx, 1, 1, map[string]*string{"retention.ms": new("1000")}, topic)
	w.check(err)
	w.wantAtBroker(topic, settings{"retention.ms": "1000"})
	first := func(results kadm.AlterConfigsResponses, err error) error {
		w.check(err)
		return results[0].Err
	}
	grown, err := admin.UpdatePartitions(w.ctx, 5, topic)
	w.check(err)

	for name, err := range map[string]error{
		"unlimited":      first(admin.AlterTopicConfigs(w.ctx, []kadm.AlterConfig{{Name: "retention.ms", Value: new(" -01")}}, topic)),
		"deleted":        first(admin.AlterTopicConfigs(w.ctx, []kadm.AlterConfig{{Op: kadm.DeleteConfig, Name: "retention.ms"}}, topic)),
		"omitted":        first(admin.AlterTopicConfigsState(w.ctx, []kadm.AlterConfig{{Name: "flush.ms", Value: new("1")}}, topic)),
		"blacklisted":    first(admin.AlterTopicConfigs(w.ctx, []kadm.AlterConfig{{Name: "unclean.leader.election.enable", Value: new("true")}}, topic)),
		"broker default": first(admin.AlterBrokerConfigs(w.ctx, []kadm.AlterConfig{{Name: "log.retention.ms", Value: new("-1")}})),
		"grown":          grown.Error(),
	} {
		if !errors.Is(err, kerr.PolicyViolation) {
			t.Errorf("%s: got %v", name, err)
		}
	}

	w.check(first(admin.AlterTopicConfigsState(w.ctx, []kadm.AlterConfig{{Name: "retention.ms", Value: new("2000")}, {Name: "segment.ms", Value: new("5")}}, topic)))
	w.wantAtBroker(topic, settings{"retention.ms": "2000", "segment.ms": "300000"})
	w.check(first(admin.AlterTopicConfigs(w.ctx, []kadm.AlterConfig{{Name: "flush.ms", Value: new("9")}, {Name: "segment.ms", Value: new("5")}}, topic)))
	w.wantAtBroker(topic, settings{"retention.ms": "2000", "segment.ms": "300000", "flush.ms": "9"})

	stranger, err := w.kafka.CreateUser(w.ctx, acctest.Name("stranger"))
	w.check(err)
	request := kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "retention.ms", Value: new("1")}},
	}}}
	response, err := request.RequestWith(w.ctx, w.connect(stranger))
	w.check(err)
	if got := response.Resources[0]; got.ErrorCode != kerr.TopicAuthorizationFailed.Code {
		t.Errorf("a client that the broker would refuse got %d", got.ErrorCode)
	}
}

func TestARefusedProduceIsNotStored(t *testing.T) {
	w := newWorld(t, acctest.Kafka(t), func(w *world) {
		w.bundle.Put("acks", bundle.RequestPolicy{RequestPolicy: guardrail.RequestPolicy{Rules: []guardrail.Rule{
			{Request: "produce", Description: "Wait for all", Rule: "context.produce.acks == -1", Action: "reject"},
		}}})
	})
	hasty := w.through(w.kafka.Admin, kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	if err := hasty.ProduceSync(w.ctx, w.records(claim(1))...).FirstErr(); !errors.Is(err, kerr.PolicyViolation) {
		t.Errorf("acks=1: %v", err)
	}
	if err := w.through(w.subscriber, kgo.DisableIdempotentWrite()).ProduceSync(w.ctx, &kgo.Record{Topic: alias}).FirstErr(); !errors.Is(err, kerr.TopicAuthorizationFailed) {
		t.Errorf("a subscriber: %v", err)
	}
	if _, err := w.connect(w.kafka.Admin).Request(w.ctx, &kmsg.ProduceRequest{Version: 9}); err == nil || w.ctx.Err() != nil {
		t.Errorf("acks=0 did not close the connection: %v", err)
	}
	w.check(w.through(w.kafka.Admin).ProduceSync(w.ctx, w.records(claim(2))...).FirstErr())
	if got := w.consume(w.direct(kgo.ConsumeTopics(w.topic)), 1); got[0] != claim(2) {
		t.Errorf("the topic begins with %s", got[0])
	}
}
