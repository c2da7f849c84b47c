package topic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/topicconfig"
)

// readLayouts asks for topics without their settings; nil names asks for all.
// A topic that the broker does not know is nil. It bypasses kadm, whose cache
// also remembers that a topic was unknown.
func (a *Admin) readLayouts(ctx context.Context, broker kmsg.Requestor, names []string) (answers[*Topic], error) {
	request := kmsg.NewPtrMetadataRequest()
	if names != nil {
		request.Topics = make([]kmsg.MetadataRequestTopic, len(names))
	}
	for i := range names {
		request.Topics[i].Topic = &names[i]
	}
	response, err := request.RequestWith(ctx, broker)
	if err != nil {
		return nil, err
	}
	if len(response.Brokers) == 0 {
		// A broker that is starting knows no broker and no topic.
		return nil, errPartialReply
	}
	a.cluster.Store(&cluster{response.Brokers, response.ControllerID})
	found := make(answers[*Topic], len(response.Topics))
	for _, listed := range response.Topics {
		if listed.Topic != nil {
			t, err := layoutOf(listed)
			found[*listed.Topic] = answer[*Topic]{t, err}
		}
	}
	return found, nil
}

func layoutOf(listed kmsg.MetadataResponseTopic) (*Topic, error) {
	switch err := kerr.ErrorForCode(listed.ErrorCode); {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return nil, nil
	case err != nil:
		return nil, err
	case listed.TopicID == ID{}:
		return nil, errNoIDs
	case len(listed.Partitions) == 0:
		return nil, errPartialReply
	}
	t := &Topic{Name: *listed.Topic, ID: listed.TopicID, Partitions: make([]Partition, len(listed.Partitions))}
	for _, p := range listed.Partitions {
		// A partition without a leader has an error, but still lists its replicas.
		if p.Partition >= 0 && int(p.Partition) < len(t.Partitions) {
			t.Partitions[p.Partition] = Partition{Leader: p.Leader, LeaderEpoch: p.LeaderEpoch, Replicas: p.Replicas, InSync: p.ISR}
		}
	}
	if i := slices.IndexFunc(t.Partitions, func(p Partition) bool { return len(p.Replicas) == 0 }); i >= 0 {
		return nil, fmt.Errorf("partition %d has no replicas: %w", i, errPartialReply)
	}
	return t, nil
}

// readDescriptions is readLayouts with settings, and with the targets of moving partitions.
func (a *Admin) readDescriptions(ctx context.Context, broker kmsg.Requestor, names []string) (answers[*Topic], error) {
	var configs answers[kmsg.DescribeConfigsResponseResource]
	var configsErr error
	var inFlight sync.WaitGroup
	inFlight.Go(func() { configs, configsErr = readConfigs(ctx, broker, names) })
	found, err := a.readLayouts(ctx, broker, names)
	inFlight.Wait()
	if err := cmp.Or(err, configsErr); err != nil {
		return nil, err
	}
	addConfigs(found, configs)
	return found, a.addMoves(ctx, found)
}

func readConfigs(ctx context.Context, broker kmsg.Requestor, names []string) (answers[kmsg.DescribeConfigsResponseResource], error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	for _, name := range names {
		request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name})
	}
	response, err := request.RequestWith(ctx, broker)
	if err != nil {
		return nil, err
	}
	configs := make(answers[kmsg.DescribeConfigsResponseResource], len(names))
	for _, resource := range response.Resources {
		configs[resource.ResourceName] = answer[kmsg.DescribeConfigsResponseResource]{resource, kafka.Error(resource.ErrorCode, resource.ErrorMessage)}
	}
	return configs, nil
}

// configError is a topic that is listed, but whose settings cannot be read.
type configError struct{ error }

func (e configError) Unwrap() error { return e.error }

func addConfigs(found answers[*Topic], configs answers[kmsg.DescribeConfigsResponseResource]) {
	for name, layout := range found {
		t, config := layout.value, configs.about(name)
		if t == nil {
			continue
		}
		if config.err == nil && len(config.value.Configs) == 0 {
			config.err = errPartialReply
		}
		if config.err != nil {
			found[name] = answer[*Topic]{err: configError{config.err}}
			continue
		}
		// Values fails only on the error code, which is checked above.
		t.Effective, _ = topicconfig.Values(config.value, func(kmsg.ConfigSource) bool { return true })
		t.Overrides, _ = topicconfig.Values(config.value, func(s kmsg.ConfigSource) bool { return s == kmsg.ConfigSourceDynamicTopicConfig })
	}
}

// addMoves corrects the replicas of partitions that are being reassigned, which
// Metadata lists with the old and the new ones together. An account that may not
// ask sees them as Metadata does.
func (a *Admin) addMoves(ctx context.Context, found answers[*Topic]) error {
	var suspects []*Topic
	for _, layout := range found {
		if t := layout.value; t != nil && slices.ContainsFunc(t.Partitions, Partition.catchingUp) {
			suspects = append(suspects, t)
		}
	}
	if err := a.markMoves(ctx, suspects...); !denied(err) {
		return err
	}
	return nil
}

func (p Partition) catchingUp() bool { return len(p.InSync) < len(p.Replicas) }

func (a *Admin) markMoves(ctx context.Context, topics ...*Topic) error {
	if len(topics) == 0 {
		return nil
	}
	request := kmsg.NewPtrListPartitionReassignmentsRequest()
	byName := map[string]*Topic{}
	for _, t := range topics {
		byName[t.Name] = t
		request.Topics = append(request.Topics, kmsg.ListPartitionReassignmentsRequestTopic{Topic: t.Name, Partitions: t.indexes()})
	}
	response, err := request.RequestWith(ctx, a.client)
	if err != nil {
		return err
	}
	for _, moving := range response.Topics {
		for _, move := range moving.Partitions {
			if t := byName[moving.Topic]; t != nil && int(move.Partition) < len(t.Partitions) {
				p := &t.Partitions[move.Partition]
				p.Moving = true
				p.Replicas = slices.DeleteFunc(move.Replicas, func(id int32) bool { return slices.Contains(move.RemovingReplicas, id) })
			}
		}
	}
	return kafka.Error(response.ErrorCode, response.ErrorMessage)
}

func (t *Topic) indexes() []int32 {
	indexes := make([]int32, len(t.Partitions))
	for i := range indexes {
		indexes[i] = int32(i)
	}
	return indexes
}
