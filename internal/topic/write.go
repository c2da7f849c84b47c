package topic

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/kafka"
)

// writeMode is whether a broker makes a change or only checks it.
type writeMode bool

const (
	forReal      writeMode = false
	validateOnly writeMode = true
)

func (a *Admin) sendCreate(mode writeMode) sender[Spec, Created] {
	return func(ctx context.Context, specs []Spec) (answers[Created], error) {
		request := kmsg.NewPtrCreateTopicsRequest()
		request.TimeoutMillis, request.ValidateOnly = brokerTimeoutMillis, mode == validateOnly
		for _, spec := range specs {
			t := kmsg.CreateTopicsRequestTopic{Topic: spec.Name, NumPartitions: spec.Partitions, ReplicationFactor: spec.wireFactor()}
			for key, value := range spec.Config {
				t.Configs = append(t.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
			}
			request.Topics = append(request.Topics, t)
		}
		var broker kmsg.Requestor = a.client
		if mode == forReal {
			// The client would silently repeat a request whose answer was lost, and
			// the topic that it had made would then look like someone else's.
			live, err := a.liveCluster(ctx)
			if err != nil {
				return nil, err
			}
			broker = a.client.Broker(int(live.controller))
		}
		response, err := request.RequestWith(ctx, broker)
		if err != nil {
			return nil, err
		}
		replies := answers[Created]{}
		for _, t := range response.Topics {
			replies[t.Topic] = answer[Created]{Created{t.TopicID, max(t.ReplicationFactor, 0)}, kafka.Error(t.ErrorCode, t.ErrorMessage)}
		}
		return replies, nil
	}
}

func (a *Admin) sendConfigure(mode writeMode) sender[Alteration, struct{}] {
	return func(ctx context.Context, changes []Alteration) (answers[struct{}], error) {
		request := kmsg.NewPtrIncrementalAlterConfigsRequest()
		request.ValidateOnly = mode == validateOnly
		for _, change := range changes {
			request.Resources = append(request.Resources, kmsg.IncrementalAlterConfigsRequestResource{
				ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: change.name(), Configs: change.operations(),
			})
		}
		response, err := request.RequestWith(ctx, a.client)
		if err != nil {
			return nil, err
		}
		replies := answers[struct{}]{}
		for _, r := range response.Resources {
			replies[r.ResourceName] = answer[struct{}]{err: kafka.Error(r.ErrorCode, r.ErrorMessage)}
		}
		return replies, nil
	}
}

func (a *Admin) sendGrow(mode writeMode) sender[Alteration, struct{}] {
	return func(ctx context.Context, changes []Alteration) (answers[struct{}], error) {
		request := kmsg.NewPtrCreatePartitionsRequest()
		request.TimeoutMillis, request.ValidateOnly = brokerTimeoutMillis, mode == validateOnly
		for _, change := range changes {
			request.Topics = append(request.Topics, kmsg.CreatePartitionsRequestTopic{Topic: change.name(), Count: change.Partitions})
		}
		response, err := request.RequestWith(ctx, a.client)
		if err != nil {
			return nil, err
		}
		replies := answers[struct{}]{}
		for _, t := range response.Topics {
			replies[t.Topic] = answer[struct{}]{err: kafka.Error(t.ErrorCode, t.ErrorMessage)}
		}
		return replies, nil
	}
}

// sendDelete names the topics by id alone, so that it can never reach one that has taken a name since.
func (a *Admin) sendDelete(ctx context.Context, topics []*Topic) (answers[struct{}], error) {
	request := kmsg.NewPtrDeleteTopicsRequest()
	request.TimeoutMillis = brokerTimeoutMillis
	names := map[ID]string{}
	for _, t := range topics {
		names[t.ID] = t.Name
		request.Topics = append(request.Topics, kmsg.DeleteTopicsRequestTopic{TopicID: t.ID})
	}
	response, err := request.RequestWith(ctx, a.client)
	if err != nil {
		return nil, err
	}
	replies := answers[struct{}]{}
	for _, t := range response.Topics {
		replies[names[t.TopicID]] = answer[struct{}]{err: kafka.Error(t.ErrorCode, t.ErrorMessage)}
	}
	return replies, nil
}
