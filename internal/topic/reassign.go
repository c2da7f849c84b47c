package topic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/poll"
)

// copyTimeout is how long an apply waits for new replicas. Kafka carries on after it.
const copyTimeout = 2 * time.Minute

type move = kmsg.AlterPartitionAssignmentsRequestTopicPartition

// planMoves returns the reassignments that give every partition the factor.
func (a *Admin) planMoves(ctx context.Context, t *Topic, factor int16) ([]move, error) {
	current, err := a.liveCluster(ctx)
	if err != nil {
		return nil, err
	}
	live := racks{}
	for _, broker := range current.brokers {
		live[broker.NodeID] = *cmp.Or(broker.Rack, new(""))
	}
	placed, err := place(t.Partitions, int(factor), live)
	var moves []move
	for i, replicas := range placed {
		if p := t.Partitions[i]; len(replicas) != len(p.Replicas) {
			if p.Moving {
				return nil, fmt.Errorf("partition %d is being reassigned; wait until that has finished", i)
			}
			moves = append(moves, move{Partition: int32(i), Replicas: replicas})
		}
	}
	return moves, err
}

func (r *run) moveAll(ctx context.Context, changes []Alteration) error {
	for _, change := range changes {
		if err := r.startMoves(ctx, change); err != nil {
			return movingReplicas.failed(change.name(), err)
		}
	}
	copying, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()
	for _, change := range changes {
		err := poll.Until(copying, func() (bool, error) {
			views := r.layouts.everyBroker.do(copying, change.name())[0]
			return views.err == nil && !slices.ContainsFunc(views.value, change.stillMoving), nil
		})
		if err != nil {
			r.notePending(fmt.Errorf("topic %q is still being copied to its new replicas, which Kafka finishes by itself", change.name()))
		}
	}
	return nil
}

// stillMoving disregards a replica that was behind before the move, as on a broker that is down.
func (c Alteration) stillMoving(t *Topic) bool {
	if t == nil || ReplicationFactor(t) != c.ReplicationFactor {
		return true
	}
	for i, before := range c.Topic.Partitions[:min(len(c.Topic.Partitions), len(t.Partitions))] {
		p := t.Partitions[i]
		if slices.ContainsFunc(p.Replicas, func(id int32) bool { return p.lags(id) && !slices.Contains(before.Replicas, id) }) {
			return true
		}
	}
	return false
}

func (a *Admin) startMoves(ctx context.Context, change Alteration) error {
	// Read again: partitions may just have been added.
	found, err := a.layouts.findOwned(ctx, Owned{change.name(): change.Topic.ID})
	t := found[change.name()]
	if err != nil || t == nil {
		return cmp.Or(err, errors.New("it has been deleted meanwhile"))
	}
	if err := a.markMoves(ctx, t); err != nil {
		return err
	}
	moves, err := a.planMoves(ctx, t, change.ReplicationFactor)
	if err != nil || len(moves) == 0 {
		return err
	}
	request := kmsg.NewPtrAlterPartitionAssignmentsRequest()
	request.TimeoutMillis = brokerTimeoutMillis
	request.Topics = []kmsg.AlterPartitionAssignmentsRequestTopic{{Topic: t.Name, Partitions: moves}}
	response, err := request.RequestWith(ctx, a.client)
	if err != nil {
		return err
	}
	failure := kafka.Error(response.ErrorCode, response.ErrorMessage)
	for _, moved := range response.Topics {
		for _, p := range moved.Partitions {
			failure = cmp.Or(failure, kafka.Error(p.ErrorCode, p.ErrorMessage))
		}
	}
	return failure
}
