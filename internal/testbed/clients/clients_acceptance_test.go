//go:build acceptance

package clients_test

import (
	"cmp"
	"flag"
	"testing"

	"golang.org/x/sync/errgroup"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	"sluice.local/terraform-provider-sluice/internal/testbed/clients/driver"
)

var (
	wide     = flag.Bool("wide", false, "run every client and Kafka's tools, on every version of Kafka")
	document = flag.String("document", "", "with -wide, the Markdown `file` whose tables are rewritten")
)

// stagesAtOnce exceeds the number of cores, since clients mostly wait.
const stagesAtOnce = 8

var kafkaVersions = []string{testbed.DefaultKafkaVersion, testbed.OldestKafkaVersion}

func TestMain(m *testing.M) { acctest.Main(m) }

func startKafka(t *testing.T, options testbed.KafkaOptions) *testbed.Kafka {
	kafka := must(testbed.StartKafka(t.Context(), options))(t)
	t.Cleanup(kafka.Stop)
	return kafka
}

func TestClients(t *testing.T) {
	versions := kafkaVersions[:1]
	if *wide {
		versions = kafkaVersions
	}
	results := &results{cells: map[cell]outcome{}}
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			kafka := startKafka(t, testbed.KafkaOptions{Version: version, Properties: map[string]string{
				"group.consumer.heartbeat.interval.ms": "500", "group.consumer.min.heartbeat.interval.ms": "500",
			}})
			warmUp(t, kafka)
			for _, c := range catalog {
				if *wide || c.quick {
					t.Run(c.name, func(t *testing.T) { testClient(t, kafka, c, scenarios, gatewayRoles, results) })
				}
			}
			if *wide {
				t.Run(tools.name, func(t *testing.T) { testClient(t, kafka, tools, programs, []role{relayed}, results) })
			}
		})
	}
	if *document != "" {
		results.rewrite(t, *document)
	}
}

// warmUp has the broker create its coordinators, for which not every client waits.
func warmUp(t *testing.T, kafka *testbed.Kafka) {
	s := newStage(t, kafka, franzGo.Run, direct, map[topic]int32{mainTopic: 1, otherTopic: 1})
	if err := s.play(copyExactlyOnce); err != nil {
		t.Fatal(err)
	}
}

func testClient(t *testing.T, kafka *testbed.Kafka, c client, scenarios []scenario, roles []role, results *results) {
	run := c.start(t)
	var stages errgroup.Group
	stages.SetLimit(stagesAtOnce)
	for _, scenario := range scenarios {
		for _, as := range roles {
			where := cell{kafka: kafka.Version(), client: c.name, feature: scenario.feature, role: as}
			if why := cmp.Or(reasonFor(scenario.feature, brokerLacks[kafka.Version()]), reasonFor(scenario.feature, c.lacks)); why != "" {
				results.set(where, outcome{cannot, why})
				continue
			}
			stages.Go(func() error {
				t.Run(string(scenario.feature)+"/"+string(as), func(t *testing.T) {
					results.set(where, judge(t, kafka, run, scenario, as, reasonFor(scenario.feature, c.botches)))
				})
				return nil
			})
		}
	}
	_ = stages.Wait() // Failures go to t.
}

// judge plays a scenario through the gateway and, if that fails, directly, to see whose fault it is.
func judge(t *testing.T, kafka *testbed.Kafka, run driver.Driver, scenario scenario, as role, knownDefect string) outcome {
	err := newStage(t, kafka, run, as, scenario.partitions).play(scenario.play)
	if err == nil {
		return outcome{verdict: works}
	}
	directErr := newStage(t, kafka, run, direct, scenario.partitions).play(scenario.play)
	switch {
	case directErr == nil:
		t.Errorf("fails only through the gateway: %v", err)
	case knownDefect == "":
		t.Errorf("fails through the gateway: %v\nand directly, which the catalog does not foresee: %v", err, directErr)
	default:
		t.Logf("fails through the gateway: %v\nand directly: %v", err, directErr)
		return outcome{cannot, knownDefect}
	}
	return outcome{verdict: fails}
}
