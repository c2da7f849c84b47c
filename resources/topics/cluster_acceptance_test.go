//go:build acceptance

package topics_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	"sluice.local/terraform-provider-sluice/internal/topic/topictest"
)

// threeBrokers has two brokers in one rack, so that a placement can ignore racks and be caught.
type threeBrokers struct {
	*testbed.Kafka
	*topictest.Operator
}

var racks = []string{"a", "a", "b"}

func TestOnThreeBrokers(t *testing.T) {
	t.Parallel()
	kafka, err := testbed.StartKafka(t.Context(), testbed.KafkaOptions{Brokers: 3, Racks: racks})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(kafka.Stop)
	run := func(name string, test func(*testing.T, threeBrokers, project)) {
		t.Run(name, func(t *testing.T) {
			test(t, threeBrokers{kafka, topictest.New(t, kafka)}, newProject(t, acctest.Terraform(t), kafka.Env()))
		})
	}
	run("the replication factor changes in place", testReplicationFactor)
	run("another tool's reassignment", testForeignReassignment)
	run("one dead broker", testDeadBroker) // last, since the broker stays dead
}

func factor(n int) string { return fmt.Sprintf("replication_factor = %d", n) }

func testReplicationFactor(t *testing.T, cluster threeBrokers, p project) {
	const tenant = "factor"
	in := streamTopic(tenant, "in")
	declare := func(partitions, replicas int) project {
		size := fmt.Sprintf("partitions = %d", partitions)
		return p.configure(topicHCL("factor", size, factor(replicas)), streamHCL(tenant, size, factor(replicas), threeDays))
	}
	declare(6, 1).applies()
	before := map[string]kmsg.MetadataResponseTopic{}
	for _, name := range []string{"factor", in} {
		cluster.Write(name, 100, 0)
		before[name] = cluster.Layout(name)
	}
	for _, replicas := range []int{3, 2, 1, 2} {
		declare(7, replicas).applies("0 added, 2 changed, 0 destroyed")
		for name, was := range before {
			now := cluster.Layout(name)
			if now.TopicID != was.TopicID || len(now.Partitions) != 7 {
				t.Fatalf("%s is now %+v", name, now)
			}
			for i, partition := range now.Partitions {
				inRackB := slices.Contains(partition.Replicas, 2)
				if len(partition.Replicas) != replicas || len(partition.ISR) != replicas || replicas > 1 && !inRackB ||
					i < len(was.Partitions) && partition.Replicas[0] != was.Partitions[i].Replicas[0] {
					t.Fatalf("with a factor of %d, %s has %+v; it had %+v", replicas, name, partition, was.Partitions)
				}
			}
			expectRecords(t, cluster.Operator, name, 600)
		}
	}
	p.plansNothing()

	// Without a declared factor, a new topic of the stream gets its siblings', not the broker's 1.
	p.configure(topicHCL("factor", "partitions = 7"), streamHCL(tenant, "partitions = 7", threeDays, "validation = true")).applies("0 added, 1 changed")
	if replicas := cluster.Layout(streamTopic(tenant, "out")).Partitions[0].Replicas; len(replicas) != 2 {
		t.Fatalf("out is on %v", replicas)
	}
}

func testForeignReassignment(t *testing.T, cluster threeBrokers, p project) {
	const name = "moving"
	throttle := func(bytesPerSecond string) {
		for id := range int32(3) {
			rate := []kadm.AlterConfig{{Name: "leader.replication.throttled.rate", Value: &bytesPerSecond}, {Name: "follower.replication.throttled.rate", Value: &bytesPerSecond}}
			if altered, err := cluster.Operator.Admin.AlterBrokerConfigs(t.Context(), rate, id); err != nil || altered[0].Err != nil {
				t.Fatal(err, altered)
			}
		}
	}
	reassign := func(replicas []int32, shows func(kmsg.MetadataResponseTopicPartition) bool) {
		t.Helper()
		moved, err := cluster.Operator.Admin.AlterPartitionAssignments(t.Context(), kadm.AlterPartitionAssignmentsReq{name: {0: replicas}})
		if err != nil || moved.Error() != nil {
			t.Fatal(err, moved.Error())
		}
		cluster.AwaitLayout(name, func(now kmsg.MetadataResponseTopic) bool { return shows(now.Partitions[0]) })
	}
	p.configure(topicHCL(name, "partitions = 2", factor(1))).applies()
	cluster.Write(name, 4000, 0)
	home := cluster.Layout(name).Partitions[0].Replicas[0]
	away := (home + 1) % 3

	throttle("1")
	cluster.Set(name, "leader.replication.throttled.replicas", "*")
	cluster.Set(name, "follower.replication.throttled.replicas", "*")
	reassign([]int32{away}, func(now kmsg.MetadataResponseTopicPartition) bool { return len(now.Replicas) == 2 })
	p.plansNothing()
	p.configure(topicHCL(name, "partitions = 2", factor(3))).refusesPlan("partition 0 is being reassigned")
	if now := cluster.Layout(name).Partitions[0]; len(now.Replicas) != 2 {
		t.Fatalf("the move ended too soon to test anything: %+v", now)
	}

	throttle("1000000000")
	cluster.AwaitLayout(name, func(now kmsg.MetadataResponseTopic) bool { return len(now.Partitions[0].Replicas) == 1 })
	reassign([]int32{home, away}, func(now kmsg.MetadataResponseTopicPartition) bool { return len(now.ISR) == 2 })
	// Uneven replicas are drift only where a factor is declared.
	p.configure(topicHCL(name, "partitions = 2", `config = { "flush.ms" = 1000 }`)).applies()
	p.plansNothing()
	if now := cluster.Layout(name).Partitions[0]; len(now.Replicas) != 2 {
		t.Fatalf("an undeclared factor was enforced: %+v", now)
	}
	p.configure(topicHCL(name, "partitions = 2", factor(1))).applies("0 added, 1 changed, 0 destroyed")
	if now := cluster.Layout(name).Partitions[0]; !slices.Equal(now.Replicas, []int32{home}) {
		t.Fatalf("the extra replica is not repaired: %+v", now)
	}
	expectRecords(t, cluster.Operator, name, 8000)
}

func testDeadBroker(t *testing.T, cluster threeBrokers, p project) {
	const tenant, dead = "dead", 2
	const strict = `config = { "min.insync.replicas" = 3 }`
	replicated := streamHCL(tenant, "partitions = 3", factor(3), threeDays, strict)
	// Some of these partitions have their only replica on the dead broker.
	fragile := topicHCL("fragile", "partitions = 6", factor(1))
	p.configure(replicated, fragile).applies()
	if err := cluster.KillBroker(dead); err != nil {
		t.Fatal(err)
	}
	p.plansNothing() // while the others still list it

	cluster.AwaitLayout("fragile", func(now kmsg.MetadataResponseTopic) bool {
		return slices.ContainsFunc(now.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Leader < 0 })
	})
	p.plansNothing()
	p.configure(replicated).refusesPlan(`cannot tell whether topic "fragile" holds records`)

	// Below min.insync.replicas, records that the leader has acknowledged are hidden from consumers.
	cluster.Write(streamTopic(tenant, "in"), 1, 0, kgo.RequiredAcks(kgo.LeaderAck()))
	expectRecords(t, cluster.Operator, streamTopic(tenant, "in"), 0)
	p.configure(fragile).refusesPlan("holds 3 records")

	p.configure(streamHCL(tenant, "partitions = 3", factor(3), "retention_ms = 3600000", "validation = true"), fragile).applies("0 added, 1 changed")
	expectTopic(t, cluster.Operator, streamTopic(tenant, "out"), 3, settings{"retention.ms": "3600000"})
}
