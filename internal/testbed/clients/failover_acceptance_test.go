//go:build acceptance

package clients_test

import (
	"context"
	"errors"
	"flag"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/bundle/bundletest"
	"sluice.local/terraform-provider-sluice/internal/record"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

var failover = flag.Bool("failover", false, "run the test that moves leaders, and kills a broker and the gateway")

const (
	failoverBrokers    = 3
	failoverPartitions = 3
	// recordsPerStep must get through each partition after each upset.
	recordsPerStep = 150
	recoveryTime   = 90 * time.Second
)

// A flow is a producer and a consumer of one topic, in one role.
type flow struct {
	*stage
	producer, consumer *verifiable
}

func TestFailover(t *testing.T) {
	if !*failover {
		t.Skip("make test-failover runs this")
	}
	kafka := startKafka(t, testbed.KafkaOptions{Brokers: failoverBrokers, Properties: map[string]string{
		"min.insync.replicas": "2", "auto.leader.rebalance.enable": "false",
	}})
	gateway, flows := startFlows(t, kafka)
	admin := flows[0].admin
	var topics []string
	for _, f := range flows {
		topics = append(topics, f.realName(mainTopic))
	}

	var victim int
	for _, step := range []struct {
		name  string
		upset func(context.Context) error
	}{
		{"the start", func(context.Context) error { return nil }},
		{"moving every leader", func(context.Context) error { return moveLeaders(t, admin, topics) }},
		{"killing the gateway", func(ctx context.Context) error { return gateway.Restart(ctx, time.Second) }},
		{"killing the groups' coordinator", func(ctx context.Context) error {
			coordinator := admin.FindGroupCoordinators(ctx, flows[0].id)[flows[0].id]
			victim = int(coordinator.NodeID)
			return errors.Join(coordinator.Err, kafka.KillBroker(victim))
		}},
		{"killing the gateway while a broker is down", func(ctx context.Context) error { return gateway.Restart(ctx, time.Second) }},
		{"restarting the broker", func(ctx context.Context) error { return kafka.RestartBroker(ctx, victim) }},
		{"moving every leader again", func(context.Context) error { return moveLeaders(t, admin, topics) }},
	} {
		began := time.Now()
		if err := step.upset(t.Context()); err != nil {
			t.Fatalf("%s: %v", step.name, err)
		}
		for _, f := range flows {
			if err := f.awaitConsumer(recordsPerStep); err != nil {
				t.Fatalf("as %s, records do not flow after %s: %v", f.role, step.name, err)
			}
		}
		t.Logf("records flow %.1f s after %s", time.Since(began).Seconds(), step.name)
	}

	for _, f := range flows {
		f.producer.stop()
	}
	for _, f := range flows {
		if err := f.play(func(*stage) { f.verify() }); err != nil {
			t.Errorf("as %s: %v", f.role, err)
		}
	}
}

// startFlows starts a flow in each role, all through one gateway.
func startFlows(t *testing.T, kafka *testbed.Kafka) (*testbed.Gateway, []flow) {
	policy := bundletest.File(t)
	var flows []flow
	for _, as := range gatewayRoles {
		s := newBareStage(t, kafka, as)
		// The values are numbers, so the filter looks into each record and keeps it. Dropping its key rewrites it.
		s.provide(policy, map[topic]int32{mainTopic: failoverPartitions}, `{"type":"integer"}`,
			bundle.Controls{Records: record.Controls{SchemaFiltering: true, RecordKey: &record.KeyControl{Action: record.KeyDrop}}})
		flows = append(flows, flow{stage: s})
	}
	gateway := acctest.Gateway(t, kafka.Env(), "--bundle", policy.Path)
	for i, f := range flows {
		start := func(name string, tool testbed.Tool, settings map[string]string, args ...string) *verifiable {
			return startVerifiable(t, string(f.role)+" "+name, must(kafka.ToolWith(t.Context(), tool, gateway.Address, f.account, settings, args...))(t))
		}
		// Left to itself, VerifiableProducer turns retries off, and idempotence with them.
		flows[i].producer = start("producer", testbed.VerifiableProducer, map[string]string{"enable.idempotence": "true", "retries": "2147483647"},
			"--topic", f.nameToWrite(mainTopic), "--throughput", "300", "--repeating-keys", "100")
		flows[i].consumer = start("consumer", testbed.VerifiableConsumer, nil,
			"--topic", f.nameToRead(mainTopic), "--group-id", f.id, "--verbose", "--reset-policy", "earliest")
	}
	return gateway, flows
}

// moveLeaders hands each partition to another of its replicas, once all are in sync.
func moveLeaders(t *testing.T, admin *kadm.Client, topics []string) error {
	describe := func(ctx context.Context) (partitions []kadm.PartitionDetail) {
		// After an error there are too few partitions, and the caller asks again.
		metadata, _ := admin.Metadata(ctx, topics...)
		metadata.Topics.EachPartition(func(p kadm.PartitionDetail) { partitions = append(partitions, p) })
		return partitions
	}
	all := func(partitions []kadm.PartitionDetail, holds func(kadm.PartitionDetail) bool) bool {
		return len(partitions) == len(topics)*failoverPartitions && !slices.ContainsFunc(partitions, func(p kadm.PartitionDetail) bool { return !holds(p) })
	}

	var before []kadm.PartitionDetail
	if err := within(t, recoveryTime, func(ctx context.Context) (bool, error) {
		before = describe(ctx)
		return all(before, func(p kadm.PartitionDetail) bool { return len(p.ISR) == failoverBrokers }), nil
	}); err != nil {
		return err
	}
	var order kadm.AlterPartitionAssignmentsReq
	var moved kadm.TopicsSet
	for _, p := range before {
		order.Assign(p.Topic, p.Partition, []int32{(p.Leader + 1) % failoverBrokers, (p.Leader + 2) % failoverBrokers, p.Leader})
		moved.Add(p.Topic, p.Partition)
	}
	assigned, err := admin.AlterPartitionAssignments(t.Context(), order)
	if err := errors.Join(err, assigned.Error()); err != nil {
		return err
	}
	return within(t, recoveryTime, func(ctx context.Context) (bool, error) {
		_, err := admin.ElectLeaders(ctx, kadm.ElectPreferredReplica, moved)
		return all(describe(ctx), func(p kadm.PartitionDetail) bool { return p.Leader == order[p.Topic][p.Partition][0] }), err
	})
}

// awaitConsumer waits until, in each partition, the consumer is that far past what is acknowledged now.
func (f flow) awaitConsumer(further int64) error {
	var goals [failoverPartitions]int64
	for partition := range goals {
		goals[partition] = f.producer.reached(int32(partition)) + further
	}
	return within(f.t, recoveryTime, func(context.Context) (bool, error) {
		for partition, goal := range goals {
			if f.consumer.reached(int32(partition)) < goal {
				return false, nil
			}
		}
		return true, nil
	})
}

// verify compares what was acknowledged and what was read with the brokers' log.
func (f flow) verify() {
	f.check("waiting for the consumer to read all that was acknowledged", f.awaitConsumer(0))
	f.consumer.stop()
	if failures := append(f.producer.failures, f.consumer.failures...); len(failures) > 0 {
		f.failf("the clients reported %d failures, first: %s", len(failures), failures[0])
	}

	logs := map[int32][]string{} // The index is the offset, since there are no transactions.
	latest, seen := map[int32]int{}, map[int]bool{}
	for _, r := range f.stored(mainTopic, kgo.ReadUncommitted()) {
		n, err := strconv.Atoi(string(r.Value))
		f.check("parsing a stored value", err)
		if seen[n] || n < latest[r.Partition] {
			f.failf("%d is stored twice or out of order, at offset %d of partition %d", n, r.Offset, r.Partition)
		}
		latest[r.Partition], seen[n] = n, true
		logs[r.Partition] = append(logs[r.Partition], string(r.Value))
	}

	var acknowledged, reread int
	for partition := range int32(failoverPartitions) {
		log := logs[partition]
		for _, e := range slices.Concat(f.producer.records[partition], f.consumer.records[partition]) {
			if e.Offset < 0 || e.Offset >= int64(len(log)) || log[e.Offset] != e.Value {
				f.failf("the brokers do not have %+v", e)
			}
		}
		// After a rebalance a consumer may go back to its last commit, but it never jumps ahead.
		var next int64
		for _, e := range f.consumer.records[partition] {
			if e.Offset > next {
				f.failf("the consumer skipped from offset %d to %d of partition %d", next, e.Offset, partition)
			}
			next = e.Offset + 1
		}
		acknowledged += len(f.producer.records[partition])
		reread += len(f.consumer.records[partition]) - int(next)
	}
	f.t.Logf("as %s: %d records acknowledged, %d stored, %d read a second time", f.role, acknowledged, len(seen), reread)
}
