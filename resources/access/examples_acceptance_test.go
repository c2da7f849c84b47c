//go:build acceptance

package access_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
)

func example(t *testing.T, name string) string {
	content, err := os.ReadFile("../../examples/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestExamplesOnTheStandIn(t *testing.T) {
	g := onStandIn(t, acctest.Terraform(t))
	g.Env = append(g.Env, "TF_VAR_billing_password="+strings.Repeat("p", 32))
	types := []string{"sluice_service_credential", "sluice_access_policy", "sluice_oauth_client"}
	declared := `resource "sluice_tenant" "acme" { name = "acme" }` + "\n"
	for _, name := range types {
		declared += example(t, "resources/"+name+"/resource.tf")
	}
	g.Configure(declared)
	g.Applies("5 added")
	uuid := regexp.MustCompile(`[0-9a-f-]{36}`)
	_, shown, _ := strings.Cut(g.Succeeds("state show sluice_oauth_client.clinic"), "client_id")
	clientID := uuid.FindString(shown)
	imports := func(file string) (all []string) {
		g.Succeeds("state rm " + strings.Join(types, ".clinic ") + ".clinic")
		for _, name := range types {
			all = append(all, uuid.ReplaceAllString(example(t, "resources/"+name+"/"+file), clientID))
		}
		return all
	}

	for _, command := range imports("import.sh") {
		g.Succeeds(strings.TrimPrefix(command, "terraform "))
	}
	g.Applies("0 added, 0 changed")
	for _, file := range []string{"import-by-string-id.tf", "import-by-identity.tf"} {
		g.Configure(append(imports(file), declared)...)
		g.Applies("3 imported, 0 added, 0 changed")
	}
}

func TestTheOnboardingGuideOnTheStandIn(t *testing.T) {
	g := onStandIn(t, acctest.OpenTofu(t))
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```hcl\n(.*?)```").FindAllStringSubmatch(example(t, "../docs/onboarding.md"), -1) {
		blocks = append(blocks, match[1])
	}
	g.Configure(blocks...)
	g.Applies("7 added")
}
