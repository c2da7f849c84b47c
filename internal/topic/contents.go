package topic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/poll"
)

// electionTimeout is how long a partition may be without a leader that answers.
const electionTimeout = 5 * time.Second

// offsetKind is the timestamp that ListOffsets is asked for.
type offsetKind int64

const (
	logEnd      offsetKind = -1
	logStart    offsetKind = -2
	firstRecord offsetKind = 0 // the first with a timestamp of 0 or later
)

// debuggingReplicaID is shown a log's real end. A consumer is not shown records that the
// leader has acknowledged alone, which last as long as the partition is below min.insync.replicas.
// Any replica would answer to it, so the leader's epoch goes with it.
const debuggingReplicaID = -2

// position is a place in one partition's log.
type position struct{ offset, timestampMillis int64 }

// recordCounts has the span of offsets in each partition. Compaction and
// transaction markers make it an upper bound.
type recordCounts []int64

func (c recordCounts) total() (sum int64) {
	for _, n := range c {
		sum += n
	}
	return sum
}

func (c recordCounts) String() string {
	if c.total() == 1 {
		return "1 record"
	}
	return fmt.Sprintf("%d records", c.total())
}

// contents counts the records that each topic holds now.
func (a *Admin) contents(ctx context.Context, topics ...*Topic) []answer[recordCounts] {
	counts := make([]answer[recordCounts], len(topics))
	var inFlight sync.WaitGroup
	for i, t := range topics {
		inFlight.Go(func() { counts[i].value, counts[i].err = a.countRecords(ctx, t) })
	}
	inFlight.Wait()
	return counts
}

func (a *Admin) countRecords(ctx context.Context, t *Topic) (recordCounts, error) {
	ends, err := a.positions(ctx, t, logEnd)
	counts := make(recordCounts, len(ends))
	if err != nil || !slices.ContainsFunc(ends, func(p position) bool { return p.offset > 0 }) {
		return counts, err
	}
	starts, err := a.positions(ctx, t, logStart)
	for i := range min(len(starts), len(ends)) {
		counts[i] = max(ends[i].offset-starts[i].offset, 0)
	}
	return counts, err
}

// positions asks each partition's leader, and follows leaders that move meanwhile.
func (a *Admin) positions(ctx context.Context, t *Topic, kind offsetKind) ([]position, error) {
	deadline := time.Now().Add(electionTimeout)
	var reply answer[[]position]
	err := poll.Until(ctx, func() (bool, error) {
		reply = a.offsets[kind].do(ctx, t)[0]
		if reply.err == nil || denied(reply.err) || time.Now().After(deadline) {
			return true, nil
		}
		if now := a.layouts.anyBroker.do(ctx, t.Name)[0].value; now != nil && now.ID == t.ID {
			t = now
		}
		return false, nil
	})
	if denied(reply.err) {
		reply.err = describing.failed(t.Name, reply.err)
	}
	return reply.value, cmp.Or(reply.err, err)
}

func (a *Admin) sendListOffsets(kind offsetKind) sender[*Topic, []position] {
	return func(ctx context.Context, topics []*Topic) (answers[[]position], error) {
		partitions := map[string][]answer[position]{}
		for _, t := range topics {
			partitions[t.Name] = slices.Repeat([]answer[position]{{err: errors.New("its leader does not answer")}}, len(t.Partitions))
		}
		ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
		defer cancel()
		var mu sync.Mutex
		var inFlight sync.WaitGroup
		for leader, request := range offsetRequests(topics, kind) {
			inFlight.Go(func() {
				response, err := request.RequestWith(ctx, a.client.Broker(int(leader)))
				if err != nil {
					return
				}
				mu.Lock()
				defer mu.Unlock()
				for _, t := range response.Topics {
					for _, p := range t.Partitions {
						if int(p.Partition) < len(partitions[t.Topic]) {
							partitions[t.Topic][p.Partition] = answer[position]{position{p.Offset, p.Timestamp}, offsetError(kind, p)}
						}
					}
				}
			})
		}
		inFlight.Wait()

		replies := answers[[]position]{}
		for name, each := range partitions {
			replies[name] = allPartitions(each)
		}
		return replies, nil
	}
}

func offsetRequests(topics []*Topic, kind offsetKind) map[int32]*kmsg.ListOffsetsRequest {
	byLeader := map[int32]*kmsg.ListOffsetsRequest{}
	for _, t := range topics {
		for i, p := range t.Partitions {
			if p.Leader < 0 {
				continue
			}
			if byLeader[p.Leader] == nil {
				byLeader[p.Leader] = kmsg.NewPtrListOffsetsRequest()
				byLeader[p.Leader].ReplicaID = debuggingReplicaID
			}
			request := byLeader[p.Leader]
			if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != t.Name {
				request.Topics = append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: t.Name})
			}
			asked := kmsg.NewListOffsetsRequestTopicPartition()
			asked.Partition, asked.CurrentLeaderEpoch, asked.Timestamp = int32(i), p.LeaderEpoch, int64(kind)
			last := &request.Topics[len(request.Topics)-1]
			last.Partitions = append(last.Partitions, asked)
		}
	}
	return byLeader
}

func offsetError(kind offsetKind, p kmsg.ListOffsetsResponseTopicPartition) error {
	if p.ErrorCode == 0 && p.Offset < 0 && kind != firstRecord {
		return errPartialReply
	}
	return kerr.ErrorForCode(p.ErrorCode)
}

func allPartitions(each []answer[position]) answer[[]position] {
	positions := make([]position, len(each))
	for i, one := range each {
		if one.err != nil {
			return answer[[]position]{err: fmt.Errorf("partition %d: %w", i, one.err)}
		}
		positions[i] = one.value
	}
	return answer[[]position]{value: positions}
}

// sizes returns the bytes on each partition's largest replica, or -1 where no replica says.
func (a *Admin) sizes(ctx context.Context, t *Topic) ([]int64, error) {
	request := kmsg.NewPtrDescribeLogDirsRequest()
	request.Topics = []kmsg.DescribeLogDirsRequestTopic{{Topic: t.Name, Partitions: t.indexes()}}
	sizes := slices.Repeat([]int64{-1}, len(t.Partitions))
	asked := map[int32]bool{-1: true}
	for _, partition := range t.Partitions {
		if asked[partition.Leader] {
			continue
		}
		asked[partition.Leader] = true
		response, err := request.RequestWith(ctx, a.client.Broker(int(partition.Leader)))
		if err == nil {
			err = kerr.ErrorForCode(response.ErrorCode)
		}
		if err != nil {
			return nil, measuring.failed(t.Name, err)
		}
		for _, dir := range response.Dirs {
			for _, held := range dir.Topics {
				for _, p := range held.Partitions {
					if held.Topic == t.Name && int(p.Partition) < len(sizes) {
						sizes[p.Partition] = max(sizes[p.Partition], p.Size)
					}
				}
			}
		}
	}
	return sizes, nil
}
