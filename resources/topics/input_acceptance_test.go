//go:build acceptance

package topics_test

import (
	"fmt"
	"strings"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	"sluice.local/terraform-provider-sluice/internal/topic/topictest"
)

func TestBadInputFailsAtPlan(t *testing.T) {
	t.Parallel()
	kafka, name := acctest.Kafka(t), acctest.Name("bad")
	operator, p := topictest.New(t, kafka), newProject(t, acctest.Terraform(t), kafka.Env())
	operator.Create(1, nil, name+".taken")
	const one = "partitions = 1"
	// One plan takes many cases, each under its own label, and reports them all.
	refuses := func(cases map[string][]string) {
		var hcl, words []string
		for want, resources := range cases {
			words = append(words, want)
			for _, declared := range resources {
				hcl = append(hcl, strings.Replace(declared, `"it"`, fmt.Sprintf(`"case%d"`, len(hcl)), 1))
			}
		}
		p.configure(hcl...).refusesPlan(words...)
	}
	refuses(map[string][]string{
		"No attribute specified":        {streamHCL(name, threeDays)},
		"2 attributes specified":        {streamHCL(name, threeDays, one, "peak_load_gb = 1")},
		`"retention_ms" is required`:    {streamHCL(name, one)},
		"qualifier string length":       {streamHCL(name, one, threeDays, `qualifier = ""`)},
		"partitions value must be":      {topicHCL(name, "partitions = 0")},
		"replication_factor value must": {topicHCL(name, one, "replication_factor = -1")},
	})
	refuses(map[string][]string{
		`"_sluice.bundle" is reserved`:           {topicHCL("_sluice.bundle", one)},
		`"__consumer_offsets" is reserved`:       {topicHCL("__consumer_offsets", one)},
		`"a b" is not a topic name`:              {topicHCL("a b", one)},
		"Unknown topic config name: retention":   {topicHCL(name+"-key", one, `config = { "retention" = 1 }`)},
		"Invalid value shred":                    {topicHCL(name+"-value", one, `config = { "cleanup.policy" = "shred" }`)},
		"must be a whole number":                 {topicHCL(name+"-number", one, `config = { "retention.ms" = "1 day" }`)},
		"INVALID_REPLICATION_FACTOR":             {topicHCL(name+"-factor", one, "replication_factor = 2")},
		"collides with existing topic":           {topicHCL(name+"_taken", one)},
		"takes '.' and '_' for the same":         {streamHCL(name, one, threeDays, `qualifier = "a"`), topicHCL(streamTopic(name, "a_in"), one)},
		`tenant: "Acme" must be`:                 {streamHCL("Acme", one, threeDays)},
		`qualifier: "a.b" must be`:               {streamHCL(name, one, threeDays, `qualifier = "a.b"`)},
		"shorten the tenant":                     {streamHCL(strings.Repeat("a", 240), one, threeDays)},
		"a peak load must be more than 0":        {streamHCL(name, threeDays, "peak_load_gb = 0")},
		"set this with the attribute segment_ms": {streamHCL(name, one, threeDays, `config = { "segment.ms" = 1 }`)},
	})

	p.configure(topicHCL(name, one)).applies()
	mistyped := topicHCL(name, one, `config = { "retention.sm" = 1 }`)
	p.configure(mistyped).refusesPlan("Unknown topic config name: retention.sm")
	p.configure(topicHCL(name, one, "replication_factor = 2")).refusesPlan("needs as many brokers, and 1 are up")
	// A replacement must not delete the old topic and only then find the mistake.
	p.run("taint sluice_topic.it", 0)
	p.configure(mistyped).refusesPlan("Unknown topic config name: retention.sm")

	p.configure(topicHCL(name, one)).run("state rm sluice_topic.it", 0)
	p.run("import sluice_topic.it __consumer_offsets", 1, "is reserved")
	p.run("import sluice_topic.it "+name+"-missing", 1, "non-existent")
	p.configure(streamHCL(name, one, threeDays)).run("import sluice_stream.it "+name, 1, "<tenant>/<data_integrator>")
}

func TestValuesUnknownAtPlan(t *testing.T) {
	t.Parallel()
	kafka, tenant := acctest.Kafka(t), acctest.Name("unknown")
	operator, p := topictest.New(t, kafka), newProject(t, acctest.Terraform(t), kafka.Env())
	declare := func(load int, validation bool) project {
		return p.configure(
			fmt.Sprintf(`resource "terraform_data" "x" { input = { load = %d, validation = %t, factor = null, config = { "flush.ms" = "%[1]d" } } }`, load, validation),
			streamHCL(tenant, threeDays, "peak_load_gb = terraform_data.x.output.load", "validation = terraform_data.x.output.validation",
				"replication_factor = terraform_data.x.output.factor", "config = terraform_data.x.output.config"),
			topicHCL(tenant, "partitions = terraform_data.x.output.load", "replication_factor = terraform_data.x.output.factor",
				`config = { "flush.ms" = terraform_data.x.output.load }`))
	}
	declare(1, false).applies()
	declare(2, true).applies("0 added, 3 changed, 0 destroyed")
	p.plansNothing()
	out := streamTopic(tenant, "out")
	expectTopic(t, operator, out, 2, settings{"retention.ms": "259200000", "retention.bytes": "1073741824", "flush.ms": "2"})
	expectTopic(t, operator, tenant, 2, settings{"flush.ms": "2"})

	operator.Write(out, 1, 0)
	declare(2, false).run("apply -auto-approve", 1, "holds 2 records")
}

func TestGeneratedConfigurationPlansEmpty(t *testing.T) {
	t.Parallel()
	forEachCLI(t, func(t *testing.T, cli string) {
		kafka, name := acctest.Kafka(t), acctest.Name("import")
		operator, p := topictest.New(t, kafka), newProject(t, cli, kafka.Env())
		config := settings{"retention.ms": "3600000", "retention.bytes": "1073741824", "cleanup.policy": "compact,delete", "compression.type": "lz4"}
		operator.Create(3, config, name, streamTopic(name, "out.in"), streamTopic(name, "out.out"))
		operator.Create(1, config, streamTopic(name, "out.notification"), streamTopic(name, "out.invalid"))
		operator.Create(1, nil, name+"-bare", streamTopic(name, "in"), streamTopic(name, "notification"))
		operator.Set(name, "leader.replication.throttled.replicas", "0:0")

		var blocks []string
		for address, id := range map[string]string{
			"sluice_topic.full": name, "sluice_topic.bare": name + "-bare", "sluice_stream.full": name + "/clinic.out", "sluice_stream.bare": name + "/clinic",
		} {
			blocks = append(blocks, fmt.Sprintf("import {\n to = %s\n id = %q\n}", address, id))
		}
		p.configure(blocks...).run("plan -generate-config-out=generated.tf", 0, "4 to import, 0 to add, 0 to change, 0 to destroy")
		generated, err := p.ReadFile("generated.tf")
		if err != nil || !strings.Contains(generated, "lz4") || strings.Contains(generated, "throttled") {
			t.Fatalf("want the topic's settings without another tool's throttle (%v):\n%s", err, generated)
		}
		p.applies("4 imported, 0 added, 0 changed, 0 destroyed")
		p.plansNothing()
	})
}
