//go:build acceptance

package entry_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/bundle/bundletest"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func TestMain(m *testing.M) { acctest.Main(m) }

const pair = "analytics/research"

var ids = map[string]string{
	"event_source": "claims", "option": "research", "application": "analytics", "access_request": pair,
	"access_decision": pair, "subscription": pair, "topic_policy": "limits", "request_policy": "rules",
}

// fixture declares one entry of each kind, in a bundle file that the test reads for itself.
type fixture struct {
	*acctest.Project
	t    *testing.T
	path string
}

func declared(t *testing.T, cli string) fixture {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "bundle.json")
	f := fixture{acctest.NewProject(t, cli, "SLUICE_BUNDLE_PATH="+path), t, path}
	f.Configure(f.text("testdata/entries.tf"))
	return f
}

func applied(t *testing.T) fixture {
	f := declared(t, acctest.Terraform(t))
	f.Applies("8 added")
	return f
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) text(path string) string {
	content, err := os.ReadFile(path)
	f.check(err)
	return string(content)
}

func (f fixture) edit(text, replacement string) {
	f.t.Helper()
	f.check(f.Edit("main.tf", text, replacement))
}

func (f fixture) tamper(text, replacement string) {
	f.t.Helper()
	content := f.text(f.path)
	if !strings.Contains(content, text) {
		f.t.Fatalf("the bundle has no %s", text)
	}
	f.check(os.WriteFile(f.path, []byte(strings.Replace(content, text, replacement, 1)), 0o600))
}

func (f fixture) stored() *bundle.Bundle {
	b, err := bundle.Parse([]byte(f.text(f.path)))
	f.check(err)
	return b
}

func (f fixture) write(change bundle.Change) {
	_, err := bundle.NewWriter(bundle.NewFileStore(f.path)).Write(f.t.Context(), change)
	f.check(err)
}

func (f fixture) wantAccess(want bool) {
	f.t.Helper()
	b := f.stored()
	entry, _ := bundle.Get[bundle.Subscription](b, pair)
	if status := b.Status(entry); (status == nil) != want {
		f.t.Errorf("the subscription's status is %v", status)
	}
}

func (f fixture) wantPassword(password string) {
	f.t.Helper()
	if _, application := bundle.Get[bundle.Application](f.stored(), "analytics"); !application.Verifier.Matches(password) || strings.Contains(f.text(f.path), password) {
		f.t.Error("the bundle does not verify the password, or holds it")
	}
}

func TestUpdatesAreInPlace(t *testing.T) {
	f := applied(t)
	f.PlansEmpty()
	f.wantAccess(true)
	password := f.Succeeds("output -raw password")

	f.edit("first@", "second@")
	f.edit("A study", "Another study")
	f.edit("= 0.1", "= 0.3")
	f.edit("All acks", "Every ack")
	f.edit(`"approved"`, `"rejected"`)
	f.edit(`"limits"`, `"renamed"`)
	f.Applies("0 added, 6 changed, 0 destroyed")
	f.PlansEmpty()
	f.wantPassword(password)
	f.wantAccess(false)
	for _, want := range []string{"second@", "Another study", ": 0.3", "Every ack", "9007199254740993", "renamed"} {
		if !strings.Contains(f.text(f.path), want) {
			t.Errorf("the bundle lacks %s", want)
		}
	}

	f.Succeeds("destroy -auto-approve", "8 destroyed")
	if left := f.stored().Entries(); len(left) > 0 {
		t.Errorf("destroy left %v", left)
	}
}

func TestDriftIsRepaired(t *testing.T) {
	f := applied(t)
	original, password := f.text(f.path), f.Succeeds("output -raw password")
	f.tamper(`"$.ssn"`, `"$.other"`)
	f.tamper(`"request": "produce"`, `"request": "produce", "unknown": true`)
	f.Applies("0 added, 2 changed")
	if got := f.text(f.path); got != original {
		t.Errorf("after the repair the bundle is\n%s", got)
	}

	f.write(bundle.Update(f.stored().ID, "default", "analytics", bundletest.Application(t, "another")))
	f.tamper(`"verifier"`, `"oauth": {"issuer": "a", "subject": "b"}, "verifier"`)
	f.write(bundle.Delete(f.stored().ID, "default", bundle.Key{Kind: "topic_policy", Name: "limits"}))
	f.Applies("1 added, 1 changed")
	f.wantPassword(password)
	f.wantAccess(true)
	f.PlansEmpty()
}

func TestPasswordsRotateWithAnOverlap(t *testing.T) {
	f := applied(t)
	const contact, given = `contact = "first@example.com"`, "a-canary-of-twenty-chars"
	accepts := func(password string) bool {
		_, application := bundle.Get[bundle.Application](f.stored(), "analytics")
		return application.Verifier != nil && application.Verifier.Accepts(application.Verifier.Fingerprint(password))
	}
	first := f.Succeeds("output -raw password")
	f.edit(contact, contact+"\n keep_previous_password = true\n password_version = 2")
	f.Applies("0 added, 1 changed")
	second := f.Succeeds("output -raw password")
	if f.PlansEmpty(); second == first || !accepts(first) || !accepts(second) {
		t.Fatal("the two generated passwords are not both valid")
	}

	f.check(f.WriteFile("variables.tf", "variable \"password\" {\n ephemeral = true\n}"))
	f.edit("password_version = 2", "password_wo = var.password\n password_wo_version = 1")
	f.Env = append(f.Env, "TF_VAR_password=short")
	f.Refuses("plan", "16 or more")
	f.Env = append(f.Env, "TF_VAR_password="+given, "TF_LOG=trace")
	if output := f.Applies("0 added, 1 changed"); strings.Contains(output+f.text(filepath.Join(f.Dir, "terraform.tfstate")), given) {
		t.Error("the write-only password is in the log or the state")
	}
	f.Env = append(f.Env, "TF_LOG=")
	if f.PlansEmpty(); accepts(first) || !accepts(second) || !accepts(given) {
		t.Fatal("the last two passwords are not the valid ones")
	}

	f.edit("keep_previous_password = true", "")
	if f.Applies("0 added, 1 changed"); accepts(second) || !accepts(given) {
		t.Fatal("the overlap has not ended")
	}
	f.edit("password_wo = var.password\n password_wo_version = 1", `certificate = { issuer = "CN=CA", subject = "CN=analytics,O=Acme" }`)
	if f.Applies("0 added, 1 changed"); accepts(given) {
		t.Error("an application with a certificate has kept its password")
	}
	f.PlansEmpty()
	f.wantAccess(true)
}

func TestAReplacedApplicationInheritsNothing(t *testing.T) {
	f := applied(t)
	f.Succeeds("apply -auto-approve -replace=sluice_application.it")
	f.wantAccess(false)
	f.Succeeds("apply -auto-approve", "An entry grants nothing", "created anew", "0 added, 0 changed")
	f.wantAccess(false)
	f.Succeeds("apply -auto-approve -replace=sluice_access_request.it -replace=sluice_access_decision.it -replace=sluice_subscription.it")
	f.wantAccess(true)
}

func TestALostBundleIsAnErrorAndNotADeletion(t *testing.T) {
	f := applied(t)
	f.tamper(f.stored().ID, "another")
	f.Refuses("plan", "has been replaced")
	f.Refuses("destroy -auto-approve -refresh=false", "has been replaced")
	f.check(os.Remove(f.path))
	f.Refuses("apply -auto-approve", "the bundle does not exist")
	if got := strings.Fields(f.Succeeds("state list")); len(got) != len(ids) {
		t.Errorf("the state has %q", got)
	}
}

func TestNothingIsAppliedUncheckedAfterAnErrorThatIsShownOnce(t *testing.T) {
	f, cluster := declared(t, acctest.Terraform(t)), acctest.EmbeddedKafka(t)
	f.Env = append(f.Env, cluster.Env()...)
	f.Configure(`resource "terraform_data" "n" { input = 1 }`,
		"resource \"sluice_topic\" \"it\" {\n count = 3\n name = \"t${count.index}\"\n partitions = terraform_data.n.output\n}")
	f.Succeeds("plan -out=saved")
	f.check(os.WriteFile(f.path, []byte("damaged"), 0o600))
	f.Refuses("apply saved", "a bundle is JSON")
	if topics, err := acctest.Admin(t, cluster).ListTopics(t.Context()); err != nil || len(topics) > 0 {
		t.Errorf("created without the guardrails: %v (%v)", topics.Names(), err)
	}
}

func TestAnotherOwnerChangesNothing(t *testing.T) {
	f := applied(t)
	original := f.text(f.path)
	f.Env = append(f.Env, "SLUICE_OWNER=another")
	f.edit("All acks", "Every ack")
	f.Refuses("plan", "only its owner can change it")
	f.Refuses("destroy -auto-approve", "only its owner can change it")
	if f.text(f.path) != original {
		t.Error("the bundle has changed")
	}
}

func TestImport(t *testing.T) {
	for name, test := range map[string]struct{ cli, target string }{
		"by id":       {acctest.Terraform(t), "id = %q"},
		"by identity": {acctest.Terraform(t), "identity = { id = %q }"},
		"on OpenTofu": {acctest.OpenTofu(t), "id = %q"},
	} {
		t.Run(name, func(t *testing.T) {
			f := declared(t, test.cli)
			f.Applies()
			original := f.text(f.path)
			f.check(os.Remove(filepath.Join(f.Dir, "terraform.tfstate")))
			f.Refuses("apply -auto-approve", "already exists", `import { to = sluice_event_source.<name> id = "claims" }`)

			var imports []string
			for kind, id := range ids {
				imports = append(imports, fmt.Sprintf("import {\n  provider = sluice\n  to = sluice_%s.it\n  "+test.target+"\n}", kind, id))
			}
			f.Configure(imports...)
			f.Succeeds("plan -generate-config-out=generated.tf")
			// The CLIs want the provider named while they generate, and refuse it afterwards.
			f.Configure(strings.ReplaceAll(strings.Join(imports, "\n"), "provider = sluice", ""))
			f.Applies("8 imported, 0 added, 0 changed")
			if f.PlansEmpty(); f.text(f.path) != original {
				t.Error("the import changed the bundle")
			}
		})
	}
}

func TestAnImportNeverRotates(t *testing.T) {
	for name, settings := range map[string]string{
		"password only":  "",
		"beside a token": `oauth = { issuer = "https://issuer.example.com", subject = "b" }`,
	} {
		t.Run(name, func(t *testing.T) {
			f := declared(t, acctest.Terraform(t))
			f.edit(`contact = "first@example.com"`, "password_version = 3\n"+settings)
			f.Applies()
			password := f.Succeeds("output -raw password")
			f.Succeeds("state rm sluice_application.it")
			f.Succeeds("import sluice_application.it analytics")
			f.Applies("0 added, 1 changed")
			f.wantPassword(password)

			f.edit("password_version = 3", "password_version = 4")
			f.Applies("0 added, 1 changed")
			f.wantPassword(f.Succeeds("output -raw password"))
		})
	}
}

func TestMistakesFailAtTheFirstPlan(t *testing.T) {
	f := declared(t, acctest.Terraform(t))
	original := f.text("testdata/entries.tf")
	for _, mistake := range []struct{ text, replacement, want string }{
		{`"$.ssn"`, `"$.sn"`, "controls.redactions[1].path"},
		{`"json"`, `"avro-binary"`, "not supported yet"},
		{`"consume"`, `"produce"`, "not supported yet"},
		{`schema_filtering = false`, `schema_enforcement = true`, "schema_enforcement"},
		{`schema_filtering = false`, `schema_filterin = true`, "schema_filterin"},
		{`replace = ""`, `replace = "", mask = { keep_last = 4 }`, "mask"},
		{`max = 9007199254740993`, `min = 1, maximum = 5`, "maximum"},
		{`{ megabytes_per_second = 0.1 }`, `{ megabytes_per_second = "fast" }`, "must be a number"},
		{`path = "$.name", `, ``, "path is required"},
		{`resource "sluice_event_source"`, "provider \"sluice\" {\n bundle = { pth = \"b\" }\n}\nresource \"sluice_event_source\"", `"pth" is misspelled`},
		{`contact = "first@example.com"`, `certificate = { issuer = "CN=CA", subject = "CN=a, O=b" }`, "RFC2253"},
		{`approval    = sluice_access_decision.it.id`, ``, "wants approval"},
		{`"published"`, `"unpublished"`, "only a published option"},
		{`"retention.ms"  `, `"retention"`, "not a topic setting"},
		{`produce.acks`, `produce.ack`, "undeclared reference"},
		{`request = "produce"`, `request = "fetch"`, "not supported"},
	} {
		t.Run(mistake.replacement, func(t *testing.T) {
			f.Configure(strings.Replace(original, mistake.text, mistake.replacement, 1))
			result, err := f.Plan(t.Context())
			if output := strings.Join(strings.Fields(result.Output), " "); err != nil || result.ExitCode != 1 || !strings.Contains(output, mistake.want) {
				t.Errorf("exit code %d (%v), want 1 and %q", result.ExitCode, err, mistake.want)
			}
		})
	}
}

func TestValuesThatAreUnknownAtPlanAreCheckedAtApply(t *testing.T) {
	f := declared(t, acctest.Terraform(t))
	f.edit(`"$.ssn"`, `terraform_data.path.output`)
	f.check(f.WriteFile("path.tf", `resource "terraform_data" "path" { input = "$.sn" }`))
	if output := f.Refuses("apply -auto-approve", "controls.redactions[1].path"); strings.Contains(output, "Warning") {
		t.Errorf("the plan warns: %s", output)
	}
	f.check(f.Edit("path.tf", "$.sn", "$.ssn"))
	f.Applies()
	f.wantAccess(true)
	f.edit(`"approved"`, `"rejected"`)
	f.Applies()

	// A decision and a rotation, planned while the option and the version are unknown.
	password := f.Succeeds("output -raw password")
	f.edit(`"rejected"`, `"approved"`)
	f.edit(`contact = "first@example.com"`, `password_version = length(terraform_data.path.output)`)
	f.check(f.Edit("path.tf", "$.ssn", "$['ssn']"))
	f.Applies()
	if f.wantAccess(true); f.Succeeds("output -raw password") == password {
		t.Error("the password was not rotated")
	}
}
