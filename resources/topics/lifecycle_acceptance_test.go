//go:build acceptance

package topics_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	"sluice.local/terraform-provider-sluice/internal/topic"
	"sluice.local/terraform-provider-sluice/internal/topic/topictest"
)

type settings = map[string]string

func plans(address string, action plancheck.ResourceActionType, more ...plancheck.PlanCheck) resource.ConfigPlanChecks {
	return resource.ConfigPlanChecks{PreApply: append(more, plancheck.ExpectResourceAction(address, action))}
}

// onServer runs checks that fail the test themselves.
func onServer(check func()) resource.TestCheckFunc {
	return func(*terraform.State) error {
		check()
		return nil
	}
}

func imports(address string) []resource.TestStep {
	return []resource.TestStep{
		{ResourceName: address, ImportState: true, ImportStateKind: resource.ImportBlockWithID},
		{ResourceName: address, ImportState: true, ImportStateKind: resource.ImportBlockWithResourceIdentity},
	}
}

func TestTopicLifecycle(t *testing.T) {
	const address = "sluice_topic.it"
	kafka, name := acctest.Kafka(t), acctest.Name("life")
	operator := topictest.New(t, kafka)
	acctest.PluginTesting(t, acctest.Terraform(t), kafka.Env()...)
	var id topic.ID
	foreign := settings{"max.message.bytes": "2000000", "leader.replication.throttled.replicas": "0:0", "follower.replication.throttled.replicas": "0:0"}
	respelled := topicHCL(name, "partitions = 4", `config = {
		"retention.ms" = " +0172800000", "cleanup.policy" = "delete, compact", "preallocate" = "FALSE", "min.cleanable.dirty.ratio" = "0.50", "segment.ms" = null
	}`)
	updated := func(config string, before, check func()) resource.TestStep {
		return resource.TestStep{Config: config, PreConfig: before, ConfigPlanChecks: plans(address, plancheck.ResourceActionUpdate), Check: onServer(func() {
			if check(); operator.Layout(name).TopicID != id {
				t.Fatal("the topic was created again")
			}
		})}
	}
	expectSetting := func(key, want string) func() {
		return func() {
			if got := operator.Overrides(name)[key]; got != want {
				t.Fatalf("%s is %q, want %q", key, got, want)
			}
		}
	}

	steps := []resource.TestStep{{
		Config:           topicHCL(name, "partitions = 2", `config = { "retention.ms" = 86400000 }`),
		ConfigPlanChecks: plans(address, plancheck.ResourceActionCreate, plancheck.ExpectKnownValue(address, tfjsonpath.New("id"), knownvalue.StringExact(name))),
		ConfigStateChecks: []statecheck.StateCheck{
			statecheck.ExpectKnownValue(address, tfjsonpath.New("replication_factor"), knownvalue.Int32Exact(1)),
			statecheck.ExpectIdentity(address, map[string]knownvalue.Check{"id": knownvalue.StringExact(name)}),
		},
		Check: onServer(func() {
			expectTopic(t, operator, name, 2, settings{"retention.ms": "86400000"})
			id = operator.Layout(name).TopicID
		}),
	}}
	steps = append(steps, imports(address)...)
	steps = append(steps,
		updated(respelled, func() {
			for key, value := range foreign {
				operator.Set(name, key, value)
			}
		}, expectSetting("retention.ms", "172800000")),
		updated(respelled, func() { operator.Set(name, "retention.ms", "1000") }, expectSetting("retention.ms", "172800000")),
		updated(topicHCL(name, "partitions = 4", `config = { "cleanup.policy" = "compact,delete" }`), nil, expectSetting("retention.ms", "")),
		updated(topicHCL(name, "partitions = 4"), nil, func() { expectTopic(t, operator, name, 4, foreign) }),
		resource.TestStep{
			PreConfig:        func() { operator.Delete(name) },
			Config:           topicHCL(name, "partitions = 4"),
			ConfigPlanChecks: plans(address, plancheck.ResourceActionCreate),
			Check:            onServer(func() { expectTopic(t, operator, name, 4, nil) }),
		},
		resource.TestStep{
			Config:           topicHCL(name+"-renamed", "partitions = 1"),
			ConfigPlanChecks: plans(address, plancheck.ResourceActionDestroyBeforeCreate),
			Check:            onServer(func() { expectGone(t, operator, name) }),
		},
	)
	operator.Create(1, nil, name+"-undeclared")
	resource.Test(t, resource.TestCase{ProtoV6ProviderFactories: factories, Steps: steps, CheckDestroy: onServer(func() {
		expectGone(t, operator, name+"-renamed")
		expectTopic(t, operator, name+"-undeclared", 1, nil)
	})})
}

func TestStreamLifecycle(t *testing.T) {
	const address = "sluice_stream.it"
	kafka, tenant := acctest.Kafka(t), acctest.Name("life")
	operator := topictest.New(t, kafka)
	acctest.PluginTesting(t, acctest.Terraform(t), kafka.Env()...)
	named := func(suffix string) string { return streamTopic(tenant, "claims."+suffix) }
	claims := func(attributes ...string) string {
		return streamHCL(tenant, append(attributes, `qualifier = "claims"`, threeDays)...)
	}
	expectStream := func(partitions map[string]int, overrides settings) resource.TestCheckFunc {
		return onServer(func() {
			for _, suffix := range []string{"in", "notification", "out", "invalid"} {
				if count, exists := partitions[suffix]; exists {
					expectTopic(t, operator, named(suffix), count, overrides)
				} else {
					expectGone(t, operator, named(suffix))
				}
			}
		})
	}
	topicKnownAtPlan := func(suffix string) plancheck.PlanCheck {
		return plancheck.ExpectKnownValue(address, tfjsonpath.New("topics").AtMapKey(suffix), knownvalue.StringExact(named(suffix)))
	}

	steps := []resource.TestStep{{
		Config: claims("partitions = 2", "retention_bytes = 10485760", `cleanup_policy = "compact"`, "segment_ms = 300000",
			"segment_bytes = 10485761", "segment_index_bytes = 102400", `config = { "compression.type" = "zstd" }`),
		ConfigPlanChecks: plans(address, plancheck.ResourceActionCreate, topicKnownAtPlan("in"),
			plancheck.ExpectKnownValue(address, tfjsonpath.New("id"), knownvalue.StringExact(tenant+"/clinic.claims"))),
		Check: expectStream(map[string]int{"in": 2, "notification": 1}, settings{
			"retention.ms": "259200000", "retention.bytes": "10485760", "cleanup.policy": "compact", "segment.ms": "300000",
			"segment.bytes": "10485761", "segment.index.bytes": "102400", "compression.type": "zstd",
		}),
	}}
	steps = append(steps, imports(address)...)
	sized := settings{"retention.ms": "259200000", "retention.bytes": "1073741824"}
	steps = append(steps,
		resource.TestStep{
			Config:           claims("peak_load_gb = 2.5", "validation = true"),
			ConfigPlanChecks: plans(address, plancheck.ResourceActionUpdate, topicKnownAtPlan("out")),
			Check:            expectStream(map[string]int{"in": 3, "notification": 1, "out": 3, "invalid": 1}, sized),
		},
		resource.TestStep{
			// Partitions added by hand are matched on the other data topic, and left alone elsewhere.
			PreConfig:        func() { operator.Grow(named("out"), 4); operator.Grow(named("notification"), 2) },
			Config:           claims("peak_load_gb = 4", "validation = true"),
			ConfigPlanChecks: plans(address, plancheck.ResourceActionUpdate),
			Check:            expectStream(map[string]int{"in": 4, "notification": 2, "out": 4, "invalid": 1}, sized),
		},
		resource.TestStep{
			Config:           claims("partitions = 4"),
			ConfigPlanChecks: plans(address, plancheck.ResourceActionUpdate),
			Check:            expectStream(map[string]int{"in": 4, "notification": 2}, settings{"retention.ms": "259200000"}),
		},
	)
	resource.Test(t, resource.TestCase{ProtoV6ProviderFactories: factories, Steps: steps, CheckDestroy: expectStream(nil, nil)})
}
