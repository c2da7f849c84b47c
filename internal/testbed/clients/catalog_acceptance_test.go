//go:build acceptance

package clients_test

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/clients/driver"
)

const (
	confluentVersion   = "2.16.2"
	kafkaPythonVersion = "3.0.13"
	kafkaJSVersion     = "2.2.4"
)

// A client is a column of the table.
type client struct {
	name    string
	version func(*testing.T) string
	start   func(*testing.T) driver.Driver
	quick   bool // Whether it is in the short run too.
	// lacks has what the client has no way to ask for. That is not tried.
	lacks []limit
	// botches has what goes wrong without the gateway too. Each run proves that anew.
	botches []limit
}

type limit struct {
	features []feature
	why      string
}

func reasonFor(f feature, limits []limit) string {
	for _, l := range limits {
		if slices.Contains(l.features, f) {
			return l.why
		}
	}
	return ""
}

var (
	kip848Features = []feature{kip848Groups, kip848Regex}
	noKIP848       = limit{kip848Features, "The client has only classic groups."}
	eagerOnly      = limit{[]feature{cooperative}, "The client rebalances only eagerly."}
	noRegex        = limit{[]feature{classicRegex}, "The client subscribes only by name."}
)

var brokerLacks = map[string][]limit{
	testbed.OldestKafkaVersion: {{kip848Features, "Kafka 3.9 has KIP-848 groups only as a preview, which is off by default."}},
}

var catalog = []client{
	{name: "Java 4", version: pinned(testbed.DefaultKafkaVersion), start: java(testbed.DefaultKafkaVersion), quick: true},
	{name: "Java 3", version: pinned(testbed.OldestKafkaVersion), start: java(testbed.OldestKafkaVersion)},
	{
		name: "confluent-kafka", version: pinned(confluentVersion), quick: true,
		start: python("confluent_driver.py", "confluent-kafka=="+confluentVersion),
	},
	{
		name: "kcat", version: kcatVersion, start: inProcess(kcat),
		lacks: []limit{noKIP848, {[]feature{exactlyOnce}, "kcat either reads or writes."}},
	},
	{name: "franz-go", version: required("../../../go.mod", "github.com/twmb/franz-go"), start: inProcess(franzGo), quick: true},
	{
		name: "sarama", version: required("drivers/go/go.mod", "github.com/IBM/sarama"), start: goCommand("sarama"),
		lacks: []limit{noKIP848, noRegex},
	},
	{
		name: "kafka-go", version: required("drivers/go/go.mod", "github.com/segmentio/kafka-go"), start: goCommand("kafkago"),
		lacks: []limit{
			noKIP848, noRegex, eagerOnly,
			{[]feature{idempotence, transactions, exactlyOnce}, "kafka-go's writer has no producer id, and so no idempotence or transactions."},
		},
		botches: []limit{{[]feature{readCommitted}, "kafka-go's reader hands over aborted records, also without the gateway."}},
	},
	{
		name: "kafkajs", version: pinned(kafkaJSVersion), start: kafkaJS,
		lacks: []limit{noKIP848, eagerOnly, {[]feature{snappy, lz4, zstd}, "kafkajs has only gzip built in."}},
	},
	{
		name: "kafka-python", version: pinned(kafkaPythonVersion), lacks: []limit{noKIP848},
		start: python("kafka_python_driver.py", "kafka-python=="+kafkaPythonVersion, "python-snappy==0.7.3", "lz4==4.4.5", "zstandard==0.26.0"),
	},
}

func inProcess(actions driver.Actions) func(*testing.T) driver.Driver {
	return func(*testing.T) driver.Driver { return actions.Run }
}

func java(version string) func(*testing.T) driver.Driver {
	return func(t *testing.T) driver.Driver {
		return startDriver(t, must(testbed.JavaProgram(t.Context(), version, "drivers/java/Driver.java", t.TempDir()))(t))
	}
}

func python(script string, packages ...string) func(*testing.T) driver.Driver {
	return func(t *testing.T) driver.Driver {
		return startDriver(t, must(testbed.PythonProgram(t.Context(), "drivers/python/"+script, packages...))(t))
	}
}

func goCommand(folder string) func(*testing.T) driver.Driver {
	return func(t *testing.T) driver.Driver {
		return startDriver(t, must(testbed.GoProgram(t.Context(), "drivers/go/"+folder, t.TempDir()))(t))
	}
}

func kafkaJS(t *testing.T) driver.Driver {
	return startDriver(t, must(testbed.NodeProgram(t.Context(), "drivers/node/kafkajs_driver.cjs", "kafkajs", kafkaJSVersion))(t))
}

func pinned(version string) func(*testing.T) string {
	return func(*testing.T) string { return version }
}

// required is the version of a module that a go.mod asks for.
func required(goMod, module string) func(*testing.T) string {
	return func(t *testing.T) string {
		return submatch(t, regexp.QuoteMeta(module)+` v(\S+)`, must(os.ReadFile(goMod))(t))[1]
	}
}

func kcatVersion(t *testing.T) string {
	cmd := must(testbed.Kcat(t.Context(), "", testbed.Account{}, "-V"))(t)
	match := submatch(t, `Version (\S+) .*(librdkafka \S+)`, must(cmd.Output())(t))
	return match[1] + ", " + match[2]
}

func submatch(t *testing.T, pattern string, text []byte) []string {
	match := regexp.MustCompile(pattern).FindStringSubmatch(string(text))
	if match == nil {
		t.Fatalf("nothing matches %s in:\n%s", pattern, text)
	}
	return match
}
