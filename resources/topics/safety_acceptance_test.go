//go:build acceptance

package topics_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	"sluice.local/terraform-provider-sluice/internal/topic/topictest"
)

const force = "force_destroy = true"

func TestTopicWithRecordsIsNotDeleted(t *testing.T) {
	t.Parallel()
	forEachCLI(t, func(t *testing.T, cli string) {
		kafka, name := acctest.Kafka(t), acctest.Name("held")
		operator, p := topictest.New(t, kafka), newProject(t, cli, kafka.Env())
		declared := topicHCL(name, "partitions = 2")
		refusal := []string{fmt.Sprintf("%q holds 6 records", name), "force_destroy = true", "untaint"}
		p.configure(declared).applies()

		// Records that arrive after the plan stop the apply.
		p.run("plan -destroy -out=saved", 0)
		operator.Write(name, 3, 0)
		p.run("apply saved", 1, refusal...)

		p.run("plan -destroy", 1, refusal...)
		p.run("plan -replace=sluice_topic.it", 1, refusal...)
		p.configure().refusesPlan(refusal...)
		p.configure(topicHCL(name+"-new", "partitions = 2")).run("plan -refresh=false", 1, refusal...)
		p.configure(topicHCL(name+"-new", "partitions = 2", force)).refusesPlan(refusal...)
		p.configure(topicHCL(name+"-new", "partitions = 2", "lifecycle { create_before_destroy = true }")).refusesPlan(refusal...)
		p.configure(`resource "terraform_data" "name" { input = "later" }`,
			strings.Replace(declared, fmt.Sprintf("%q", name), "terraform_data.name.output", 1)).refusesPlan(refusal...)

		p.configure(declared).run("taint sluice_topic.it", 0)
		p.configure(topicHCL(name, "partitions = 2", force)).refusesPlan(refusal...)
		// Terraform does not link a tainted object to its renamed successor, so the apply has to stop this one.
		p.configure(topicHCL(name+"-new", "partitions = 2")).run("apply -auto-approve", 1, refusal...)
		expectRecords(t, operator, name, 6)

		p.run("untaint sluice_topic.it", 0)
		p.configure(topicHCL(name, "partitions = 2", force)).applies("0 added, 1 changed, 0 destroyed")
		p.run("apply -auto-approve -replace=sluice_topic.it", 0, "1 added, 0 changed, 1 destroyed")
		expectRecords(t, operator, name, 0)
	})
}

func TestStreamWithRecordsIsNotDeleted(t *testing.T) {
	t.Parallel()
	forEachCLI(t, func(t *testing.T, cli string) {
		kafka, tenant := acctest.Kafka(t), acctest.Name("held")
		operator, p := topictest.New(t, kafka), newProject(t, cli, kafka.Env())
		in, out := streamTopic(tenant, "in"), streamTopic(tenant, "out")
		validated := streamHCL(tenant, "partitions = 1", threeDays, "validation = true")
		plain := streamHCL(tenant, "partitions = 1", threeDays)
		refusal := fmt.Sprintf("%q holds 2 records", out)
		p.configure(validated).applies()

		p.configure(plain).run("plan -out=saved", 0)
		operator.Write(out, 2, 0)
		p.run("apply saved", 1, refusal)
		p.configure(streamHCL(tenant, "partitions = 1", threeDays, force)).refusesPlan(refusal)
		p.configure(streamHCL(tenant, "partitions = 1", threeDays, "validation = true", `qualifier = "new"`)).refusesPlan(refusal)
		p.configure(validated).run("destroy -auto-approve", 1, refusal)
		expectTopic(t, operator, streamTopic(tenant, "invalid"), 1, settings{"retention.ms": "259200000"})

		operator.Write(in, 1, 0)
		p.configure(streamHCL(tenant, "partitions = 1", threeDays, "validation = true", force)).applies()
		p.configure(plain).applies()
		expectGone(t, operator, out)

		// The other way out keeps the records.
		p.configure("removed {\n from = sluice_stream.it\n lifecycle { destroy = false }\n}").applies()
		expectRecords(t, operator, in, 1)
	})
}

func TestRecordsAreNotExpired(t *testing.T) {
	t.Parallel()
	kafka, name := acctest.Kafka(t), acctest.Name("expiry")
	operator, p := topictest.New(t, kafka), newProject(t, acctest.Terraform(t), kafka.Env())
	const day = 24 * time.Hour
	keeping := func(retention time.Duration, config string, attributes ...string) string {
		return topicHCL(name, append(attributes, "partitions = 2", fmt.Sprintf(`config = { "retention.ms" = %d, %s }`, retention.Milliseconds(), config))...)
	}
	p.configure(keeping(30*day, "")).applies()
	p.configure(keeping(5*day, "")).run("plan -out=saved", 0)
	operator.Write(name, 5, 10*day)
	p.run("apply saved", 1, "holds 10 records", "would erase the older ones", "allow_data_expiry = true")

	p.configure(topicHCL(name, "partitions = 2")).refusesPlan("retention.ms from 2592000000 to 604800000")
	p.configure(keeping(30*day, `"retention.bytes" = 2000`)).refusesPlan("retention.bytes from -1 to 2000")
	p.configure(keeping(30*day, `"cleanup.policy" = "compact"`)).refusesPlan("cleanup.policy from delete to compact")
	p.configure(keeping(11*day, `"retention.bytes" = 1000000`)).applies()

	// Someone extended the retention by hand, and there are now records that only that keeps.
	operator.Set(name, "retention.ms", "-1")
	if _, err := operator.Admin.DeleteRecords(t.Context(), kadm.Offsets{name: {0: {Topic: name, At: 5}}}); err != nil {
		t.Fatal(err)
	}
	operator.Write(name, 1, 20*day)
	p.refusesPlan("retention.ms from -1 to 950400000")
	p.configure(keeping(11*day, "", "allow_data_expiry = true")).applies()
	expectTopic(t, operator, name, 2, settings{"retention.ms": "950400000"})
}

func TestAStrangersTopicIsLeftAlone(t *testing.T) {
	t.Parallel()
	kafka, tenant := acctest.Kafka(t), acctest.Name("stranger")
	operator, p := topictest.New(t, kafka), newProject(t, acctest.Terraform(t), kafka.Env())
	in, notification := streamTopic(tenant, "in"), streamTopic(tenant, "notification")
	importID := fmt.Sprintf("id = %q", tenant+"/clinic")
	declared := streamHCL(tenant, "partitions = 1", threeDays, force)

	operator.Create(1, nil, notification)
	p.configure(declared).run("apply -auto-approve", 1, "Warning: The apply will fail", "already exists", importID)
	expectGone(t, operator, in)
	expectTopic(t, operator, notification, 1, nil)
	p.run("import sluice_stream.it "+tenant+"/clinic", 0)
	p.applies("0 added, 1 changed")

	operator.Delete(in)
	operator.Create(1, nil, in)
	operator.Write(in, 1, 0)
	steps := []string{"created again by someone else", "terraform state rm sluice_stream.", importID}
	p.refusesPlan(steps...)
	p.run("destroy -auto-approve -refresh=false", 1, steps...)
	p.run("state rm sluice_stream.it", 0)
	p.configure(declared, "import {\n to = sluice_stream.it\n "+importID+"\n}").applies("1 imported, 0 added, 1 changed, 0 destroyed")
	expectRecords(t, operator, in, 1)
}

func TestPartitionsNeverShrink(t *testing.T) {
	t.Parallel()
	kafka, name := acctest.Kafka(t), acctest.Name("grown")
	operator, p := topictest.New(t, kafka), newProject(t, acctest.Terraform(t), kafka.Env())
	p.configure(topicHCL(name, "partitions = 2")).applies()
	p.configure(topicHCL(name, "partitions = 1")).refusesPlan("has 2 partitions", "cannot reduce them to 1")
	operator.Grow(name, 3)
	p.configure(topicHCL(name, "partitions = 2")).refusesPlan("Ask for 3 or more")
	p.configure(topicHCL(name, "partitions = 2", "lifecycle { ignore_changes = [partitions] }")).plansNothing()
	p.configure(topicHCL(name, "partitions = 3")).plansNothing()
	// A destroy refreshes by making an ordinary plan, which the provider cannot tell from any other.
	p.configure(topicHCL(name, "partitions = 2")).run("destroy -auto-approve -refresh=false", 0)
	expectGone(t, operator, name)
}

func TestReadOnlyAccount(t *testing.T) {
	t.Parallel()
	kafka, name := acctest.Kafka(t), acctest.Name("readonly")
	operator, p := topictest.New(t, kafka), newProject(t, acctest.Terraform(t), append(kafka.Env(), "SLUICE_BUNDLE_PATH=bundle.json"))
	declared := topicHCL(name, "partitions = 1", `config = { "retention.ms" = -1 }`)
	p.configure(declared).applies()
	operator.Write(name, 1, 0)
	operator.Create(1, nil, name+".taken")
	signIn := func(grants ...topictest.Grant) { p.Env = append(p.Env, kafka.EnvFor(operator.User(grants...))...) }
	others := func(names string) string {
		return fmt.Sprintf("resource \"sluice_topic\" \"other\" {\n for_each = toset([%s])\n name = \"%s${each.key}\"\n partitions = 1\n}", names, name)
	}

	signIn(topictest.Allow(name, kadm.OpDescribe, kadm.OpDescribeConfigs))
	p.plansNothing()
	p.run("plan -destroy", 1, "holds 1 record")
	p.configure(declared, others(`"_taken"`)).refusesPlan("collides with")
	p.configure(topicHCL(name, "partitions = 1")).refusesPlan("cannot tell whether", "DescribeConfigs on the cluster")
	p.configure(topicHCL(name, "partitions = 1", `config = { "retention.ms" = -1, "retention.bytes" = 1 }`)).refusesPlan("cannot tell whether", "Describe on the cluster")
	p.configure(topicHCL(name, "partitions = 2", `config = { "retention.ms" = 3600000 }`), others(`"-a", "-b"`))
	output := p.run("plan -detailed-exitcode", 2, "2 to add, 1 to change", "The broker has not checked this plan")
	if strings.Count(output, "Warning:") != 1 || strings.Contains(output, "more similar warning") {
		t.Fatalf("want one warning:\n%s", output)
	}
	p.run("apply -auto-approve", 1, "permission Create on the topic", "permission Alter on the topic")

	p.configure(declared)
	signIn(topictest.Allow(name, kadm.OpDescribe))
	p.refusesPlan(name, "permission DescribeConfigs on the topic")
	signIn()
	p.run("apply -auto-approve -refresh-only", 1, name, "permission Describe on the topic")
	p.run("state list", 0, "sluice_topic.it")
}
