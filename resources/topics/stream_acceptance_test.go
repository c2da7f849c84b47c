//go:build acceptance

package topics_test

import (
	"maps"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	"sluice.local/terraform-provider-sluice/internal/topic/topictest"
)

const threeDays = "retention_ms = 259200000"

func expectTopic(t *testing.T, operator *topictest.Operator, name string, partitions int, overrides map[string]string) {
	t.Helper()
	if got := len(operator.Layout(name).Partitions); got != partitions {
		t.Fatalf("%s has %d partitions, want %d", name, got, partitions)
	}
	if got := operator.Overrides(name); !maps.Equal(got, overrides) {
		t.Fatalf("%s sets %v, want %v", name, got, overrides)
	}
}

func expectRecords(t *testing.T, operator *topictest.Operator, name string, want int64) {
	t.Helper()
	if got := operator.Records(name); got != want {
		t.Fatalf("%s holds %d records, want %d", name, got, want)
	}
}

func expectGone(t *testing.T, operator *topictest.Operator, names ...string) {
	t.Helper()
	for _, name := range names {
		if operator.Exists(name) {
			t.Fatalf("%s exists", name)
		}
	}
}

// The demo runs on the embedded Kafka, so drift must work there too.
func TestStreamDrift(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) *testbed.Kafka{
		"real":     acctest.Kafka,
		"embedded": func(t testing.TB) *testbed.Kafka { return acctest.EmbeddedKafka(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kafka, tenant := start(t), acctest.Name("drift")
			operator, p := topictest.New(t, kafka), newProject(t, acctest.Terraform(t), kafka.Env())
			in, notification := streamTopic(tenant, "in"), streamTopic(tenant, "notification")
			declared := map[string]string{"retention.ms": "259200000"}
			p.configure(streamHCL(tenant, "partitions = 3", threeDays)).applies()
			p.plansNothing()
			operator.Write(in, 1, 0)

			operator.Set(notification, "retention.ms", "604800000")
			p.run("plan -detailed-exitcode", 2, "retention_ms = 604800000 -> 259200000", "1 to change, 0 to destroy")
			// Once the state has the stray value, it is the other topic that differs from it.
			p.run("apply -refresh-only -auto-approve", 0)
			p.applies("1 changed")
			expectTopic(t, operator, notification, 1, declared)

			// Taking over one topic's stray value must still change its sibling.
			operator.Set(in, "retention.ms", "604800000")
			p.configure(streamHCL(tenant, "partitions = 3", "retention_ms = 604800000")).applies("1 changed")
			declared["retention.ms"] = "604800000"
			expectTopic(t, operator, notification, 1, declared)

			id := operator.Layout(in).TopicID
			operator.Delete(notification)
			p.applies("0 added, 1 changed, 0 destroyed")
			expectTopic(t, operator, notification, 1, declared)
			if operator.Layout(in).TopicID != id {
				t.Fatal("the sibling was created again")
			}
			expectRecords(t, operator, in, 3)
			p.plansNothing()
			p.run("plan -destroy", 1, "holds 3 records")

			operator.Delete(in)
			operator.Delete(notification)
			p.applies("1 added")
			p.run("destroy -auto-approve", 0)
			expectGone(t, operator, in, notification)
		})
	}
}

func TestStreamGuardrailsAtPlan(t *testing.T) {
	t.Parallel()
	kafka, tenant := acctest.Kafka(t), acctest.Name("guarded")
	p := newProject(t, acctest.Terraform(t), append(kafka.Env(), "SLUICE_BUNDLE_PATH=bundle.json"))
	const policies = `
		resource "sluice_topic_policy" "retention" {
		  name    = "retention"
		  topic   = "ingest\\..*"
		  configs = { "retention.ms" = { min = 3600000, max = 604800000 } }
		}
		resource "sluice_request_policy" "conventions" {
		  name  = "conventions"
		  rules = [{ request = "create_partitions", description = "At most 24 partitions", rule = "context.topic.count <= 24", action = "reject" }]
		}`
	fourteenDays := streamHCL(tenant, "partitions = 3", "retention_ms = 1209600000")
	refusal := []string{`breaks the policy "retention"`, "retention.ms", "604800000"}

	p.configure(policies, fourteenDays).refusesPlan(refusal...)
	p.configure(policies, streamHCL(tenant, "partitions = 3", threeDays)).applies()
	p.configure(policies, fourteenDays).refusesPlan(refusal...)
	p.configure(policies, streamHCL(tenant, "partitions = 25", threeDays)).refusesPlan("At most 24 partitions")

	// A topic that already breaks a policy is judged only when its setting is sent again.
	operator := topictest.New(t, kafka)
	operator.Set(streamTopic(tenant, "in"), "retention.ms", "1209600000")
	operator.Set(streamTopic(tenant, "notification"), "retention.ms", "1209600000")
	p.configure(policies, fourteenDays).run("apply -auto-approve", 0, "0 changed")
	operator.Set(streamTopic(tenant, "in"), "retention.ms", "3600000")
	p.refusesPlan(refusal...)
}
