//go:build acceptance

package topics_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	"sluice.local/terraform-provider-sluice/internal/topic/topictest"
)

func examples(t *testing.T, patterns ...string) (hcl []string) {
	t.Helper()
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join("../../examples", pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no example matches %s (%v)", pattern, err)
		}
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			hcl = append(hcl, string(content))
		}
	}
	return hcl
}

// expectOutputs compares outputs as JSON, with keys in order.
func (p project) expectOutputs(want map[string]string) {
	p.t.Helper()
	got, err := testbed.Outputs[map[string]json.RawMessage](p.t.Context(), p.Workspace)
	if err != nil {
		p.t.Fatal(err)
	}
	for name, value := range want {
		if string(got[name]) != value {
			p.t.Errorf("output %s is %s, want %s", name, got[name], value)
		}
	}
}

// The examples have fixed names and three replicas, so they get an embedded cluster of their own.
func TestExamples(t *testing.T) {
	t.Parallel()
	p := newProject(t, acctest.Terraform(t), acctest.EmbeddedKafka(t, kfake.NumBrokers(3)).Env())
	declared := examples(t, "resources/sluice_stream/resource.tf", "resources/sluice_topic/resource.tf")
	p.configure(declared...).applies("3 added")
	for _, file := range []string{"import-by-string-id.tf", "import-by-identity.tf"} {
		p.run("state rm sluice_stream.claims sluice_topic.audit", 0)
		p.configure(slices.Concat(declared, examples(t, "resources/sluice_stream/"+file, "resources/sluice_topic/"+file))...).
			applies("2 imported, 0 added, 0 changed, 0 destroyed")
	}
	p.configure(slices.Concat(declared, examples(t, "data-sources/sluice_streams/*.tf", "data-sources/sluice_topics/*.tf", "functions/*/*.tf"))...).applies()
	p.expectOutputs(map[string]string{
		"acme_streams":     `["acme/clinic-1.claims","acme/lab"]`,
		"audit_partitions": `{"audit.events":6}`,
		"claims_topic":     `"ingest.acme.clinic-1.claims.in"`,
		"claims_parts":     `{"data_integrator":"clinic-1","qualifier":"claims","stream_id":"acme/clinic-1.claims","suffix":"in","tenant":"acme"}`,
		"size":             `{"partitions":10,"retention_bytes":1073741824}`,
	})
}

func TestDataSourcesAndFunctions(t *testing.T) {
	t.Parallel()
	kafka, tenant := acctest.Kafka(t), acctest.Name("listed")
	operator, p := topictest.New(t, kafka), newProject(t, acctest.OpenTofu(t), kafka.Env())
	operator.Create(2, nil, streamTopic(tenant, "out.in"), streamTopic(tenant, "invalid"), streamTopic(tenant, "other"), streamTopic(tenant+"2", "in"), "_sluice."+tenant)
	p.configure(`
		locals { tenant = "` + tenant + `" }
		data "sluice_streams" "it" { tenant = local.tenant }
		data "sluice_streams" "none" { tenant = "${local.tenant}-none" }
		data "sluice_topics" "it" { prefix = "ingest.${local.tenant}2" }
		data "sluice_topics" "reserved" { prefix = "_" }
		output "streams" { value = [for s in data.sluice_streams.it.streams : [s.data_integrator, s.qualifier, s.validation, keys(s.topics)]] }
		output "topics" { value = [for t in data.sluice_topics.it.topics : [t.partitions, t.replication_factor, length(t.topic_id)]] }
		output "empty" { value = [data.sluice_streams.none.ids, data.sluice_topics.reserved.names] }
		output "unqualified" { value = provider::sluice::parse_topic_name(provider::sluice::topic_name("t", "a", "", "out")) }`).applies()
	p.expectOutputs(map[string]string{
		"streams":     `[["clinic",null,true,["invalid"]],["clinic","out",false,["in"]]]`,
		"topics":      `[[2,1,22]]`,
		"empty":       `[[],[]]`,
		"unqualified": `{"data_integrator":"a","qualifier":null,"stream_id":"t/a","suffix":"out","tenant":"t"}`,
	})
	p.configure(`
		output "a" { value = provider::sluice::topic_name("t", "a.b", "", "in") }
		output "b" { value = provider::sluice::topic_name("t", "a", "", "errors") }
		output "c" { value = provider::sluice::parse_topic_name("orders") }
		output "d" { value = provider::sluice::stream_size(-1) }`).
		refusesPlan(`data_integrator: "a.b" must be`, `"errors" is not a stream's suffix`, `"orders" is not a stream's topic`, "must be more than 0")
}

func TestAPlanMakesFewRequests(t *testing.T) {
	t.Parallel()
	kafka := acctest.EmbeddedKafka(t)
	p := newProject(t, acctest.Terraform(t), kafka.Env())
	p.configure(`
		resource "sluice_stream" "it" {
		  count           = 250
		  tenant          = "many"
		  data_integrator = count.index
		  partitions      = 1
		  retention_ms    = 3600000
		  validation      = true
		}`).applies()
	var requests atomic.Int64
	kafka.Fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		switch kmsg.Key(request.Key()) {
		case kmsg.ApiVersions, kmsg.SASLHandshake, kmsg.SASLAuthenticate:
		default:
			requests.Add(1)
		}
		return nil, nil, false
	})
	p.plansNothing()
	if n := requests.Load(); n >= 30 {
		t.Fatalf("a plan of 1,000 topics made %d requests", n)
	}
	t.Logf("a plan of 1,000 topics made %d requests, besides signing in", requests.Load())
}
