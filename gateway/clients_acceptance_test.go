//go:build acceptance

package gateway_test

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func TestEveryRequestOnKafka(t *testing.T) {
	w := newWorld(t, acctest.Kafka(t), withProduceOption)
	// The walk compares answers, so the group coordinator must not come up halfway.
	w.write(claim(0))
	w.consume(w.through(w.subscriber, kgo.ConsumeTopics(alias), kgo.ConsumerGroup("warm-up")), 1)
	testEveryRequest(w)
}

func (w *world) lines(command *exec.Cmd, err error) []string {
	w.t.Helper()
	w.check(err)
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		w.t.Fatalf("%v\n%s", err, &stderr)
	}
	return strings.Fields(string(stdout))
}

func TestOtherClientsReadRewrittenBatches(t *testing.T) {
	w := newWorld(t, acctest.Kafka(t))
	var want []string
	claims := func(count int) (values []string) {
		for range count {
			values, want = append(values, claim(len(want)), "{}"), append(want, redacted(len(want)))
		}
		return values
	}

	// Batches of several compression blocks, through the gateway, with an aborted transaction after each.
	for _, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		producer := w.through(w.kafka.Admin, kgo.ProducerBatchCompression(codec), kgo.TransactionalID(acctest.Name("writer")))
		for outcome, values := range map[kgo.TransactionEndTry][]string{kgo.TryCommit: claims(5000), kgo.TryAbort: {claim(-1)}} {
			w.check(producer.BeginTransaction())
			w.check(producer.ProduceSync(w.ctx, w.records(values...)...).FirstErr())
			w.check(producer.EndTransaction(w.ctx, outcome))
		}
	}
	// Java frames snappy in its own way.
	java, err := w.kafka.Tool(w.ctx, testbed.ConsoleProducer, w.gateway.Address, w.kafka.Admin, "--topic", w.topic, "--compression-codec", "snappy",
		"--command-property", "batch.size=500000", "--command-property", "linger.ms=200")
	w.check(err)
	java.Stdin = strings.NewReader(strings.Join(claims(5000), "\n"))
	w.lines(java, nil)

	count := strconv.Itoa(len(want))
	kcat := []string{"-C", "-t", alias, "-c", count, "-X", "check.crcs=true"}
	for client, got := range map[string][]string{
		"kcat":        w.lines(testbed.Kcat(w.ctx, w.gateway.Address, w.subscriber, kcat...)),
		"recent kcat": w.lines(testbed.RecentKcat(w.ctx, w.gateway.Address, w.subscriber, append(kcat, "-X", "sasl.mechanism=PLAIN")...)),
		"Java": w.lines(w.kafka.Tool(w.ctx, testbed.ConsoleConsumer, w.gateway.Address, w.subscriber,
			"--topic", alias, "--from-beginning", "--max-messages", count, "--isolation-level", "read_committed")),
	} {
		if !slices.Equal(got, want) {
			t.Errorf("%s read %d records, which are not the %d redacted ones", client, len(got), len(want))
		}
	}
}

func TestAGroupReadsThreeBrokersUnderRealNames(t *testing.T) {
	w := newWorld(t, acctest.ThreeBrokerKafka(t))
	var values, want []string
	for n := range 30 {
		values, want = append(values, claim(n)), append(want, redacted(n))
	}
	w.check(w.through(w.kafka.Admin, kgo.RecordPartitioner(kgo.RoundRobinPartitioner())).ProduceSync(w.ctx, w.records(values...)...).FirstErr())
	got := w.consume(w.through(w.subscriber, kgo.ConsumeRegex(), kgo.ConsumeTopics(".*"), kgo.ConsumerGroup("readers")), len(want))
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got %q", got)
	}

	groups, err := acctest.Admin(t, w.kafka).DescribeGroups(w.ctx)
	w.check(err)
	if assigned := groups.AssignedPartitions(); len(assigned) != 1 || len(assigned[w.topic]) != 3 || !slices.Equal(groups.Sorted()[0].JoinTopics(), []string{w.topic}) {
		t.Errorf("the broker sees the assignment %v", assigned)
	}
}
