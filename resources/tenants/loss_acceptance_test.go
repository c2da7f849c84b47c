//go:build acceptance

package tenants_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/testbed"
)

const holdsData = "holds 1 document"

func TestDocumentsAreNotDeletedByAccident(t *testing.T) {
	onBothServers(t, func(_ *testing.T, f *fixture) {
		f.declare()
		f.Applies("1 added")
		f.Succeeds("plan -destroy -out=while-empty")
		f.addDocument()

		f.Refuses("apply while-empty", holdsData)
		f.Refuses("plan -destroy", holdsData, "force_destroy = true")
		f.Refuses("plan -replace="+address, holdsData)
		f.Configure()
		f.Refuses("plan", holdsData)
		f.Configure(tenantHCL(f.name+"-renamed", "force_destroy = true"))
		f.Refuses("plan", holdsData)

		f.declare("force_destroy = true")
		f.Refuses("destroy -auto-approve", holdsData)
		f.Succeeds("taint " + address)
		f.Refuses("plan", holdsData, "terraform untaint")
		f.Refuses("apply -auto-approve -refresh=false", holdsData)
		f.wantDocument()
		f.wantEntry(true)
		f.wantSetting("blocks.write", "")

		// The way out that the error gives.
		f.Succeeds("untaint " + address)
		f.Applies(updatedInPlace)
		f.wantDocument()
		f.Configure(tenantHCL(f.name + "-renamed"))
		f.Applies("1 added, 0 changed, 1 destroyed")
		f.wantNoIndex()
		f.wantEntry(false)
	})
}

func TestAnEmptiedIndexIsReplaced(t *testing.T) {
	f := onElasticsearch(t)
	f.declare()
	f.Applies("1 added")
	uuid := f.setting("uuid")
	f.addDocument()
	f.send(http.MethodDelete, f.index+"/_doc/1", "")
	f.Succeeds("apply -auto-approve -replace="+address, "1 added, 0 changed, 1 destroyed")
	if f.setting("uuid") == uuid {
		t.Error("the index was not replaced")
	}
}

func TestAnIndexThatCannotBeCountedIsKept(t *testing.T) {
	onBothServers(t, func(_ *testing.T, f *fixture) {
		f.declare("shards = 2")
		f.Applies("1 added")
		f.addDocument()
		f.send(http.MethodPost, f.index+"/_close", "")
		f.PlansEmpty()
		f.Refuses("plan -destroy", "cannot tell whether", "closed")

		f.send(http.MethodDelete, f.index, "")
		f.send(http.MethodPut, f.index+"?wait_for_active_shards=0", `{"settings": {"routing.allocation.require._name": "no-such-node"}}`)
		f.declare()
		f.Succeeds("state rm " + address)
		f.Succeeds("import " + address + " " + f.name)
		f.Refuses("plan -destroy", "cannot tell whether", "only 0 of its 1 primary shards")
		f.send(http.MethodDelete, f.index, "")
	})
}

func TestARecreatedIndexIsNotOurs(t *testing.T) {
	onBothServers(t, func(_ *testing.T, f *fixture) {
		f.declare("force_destroy = true")
		f.Applies("1 added")
		f.Succeeds("plan -destroy -out=before")
		f.send(http.MethodDelete, f.index, "")
		f.addDocument() // which creates the index again

		f.Refuses("apply before", "created again outside Terraform")
		f.Refuses("plan", "created again outside Terraform", "terraform state rm", fmt.Sprintf("id = %q", f.name))
		f.declare("force_destroy = true", "replicas = 0")
		f.Refuses("apply -auto-approve -refresh=false", "created again outside Terraform")
		f.wantSetting("number_of_replicas", "1")
		f.wantDocument()

		f.declare()
		f.Succeeds("state rm " + address)
		f.Succeeds("import " + address + " " + f.name)
		f.PlansEmpty()
	})
}

func TestAnEditedIDAddressesNoOtherIndex(t *testing.T) {
	f := onElasticsearch(t)
	f.declare("force_destroy = true")
	f.Applies("1 added")
	f.addDocument()
	state, err := f.ReadFile("terraform.tfstate")
	if err == nil {
		err = f.WriteFile("terraform.tfstate", strings.ReplaceAll(state, fmt.Sprintf(`"id": %q`, f.name), fmt.Sprintf(`"id": "%s*"`, f.name)))
	}
	if err != nil {
		t.Fatal(err)
	}
	f.Refuses("destroy -auto-approve -refresh=false", "lowercase ASCII letters")
	f.wantDocument()
}

func TestTheBundleAndItsOwnerGuardTheIndex(t *testing.T) {
	f := onElasticsearch(t)
	f.declare("force_destroy = true")
	f.Applies("1 added")
	f.addDocument()
	ours := f.Env

	f.Env = slices.Concat(ours, []string{"SLUICE_OWNER=others"})
	f.Refuses("destroy -auto-approve", "only its owner")

	f.Env = slices.Concat(ours, []string{"SLUICE_BUNDLE_PATH=other.json"})
	f.Refuses("plan", "the bundle does not exist")
	f.Configure(tenantHCL(f.name + "-other"))
	f.Succeeds("apply -auto-approve -state=other.tfstate")
	f.declare("force_destroy = true")
	f.Refuses("plan", "the bundle has been replaced")
	f.Refuses("destroy -auto-approve -refresh=false", "the bundle has been replaced")
	f.wantDocument()
}

func TestAReadOnlyAccountPlans(t *testing.T) {
	f := onElasticsearch(t)
	f.name, f.index = "observed-"+f.name, "/observed-"+f.index[1:]
	f.declare()
	f.Applies("1 added")

	f.signInAs(f.server.Observer)
	f.PlansEmpty()
	f.Succeeds("plan -destroy", "1 to destroy")
	f.Refuses("destroy -auto-approve", "needs the privilege manage")
	f.addDocument()
	f.Refuses("plan -destroy", "cannot tell whether", "needs the privilege maintenance")
}

func TestADeniedReadKeepsTheTenant(t *testing.T) {
	f := onElasticsearch(t)
	f.declare()
	f.Applies("1 added")

	f.signInAs(f.server.Observer)
	f.Refuses("apply -auto-approve", f.name+"-batches", "needs the privilege view_index_metadata")
	f.Succeeds("state show "+address, f.setting("uuid"))
}

func (f *fixture) signInAs(account testbed.Account) {
	f.Env = append(f.Env, "SLUICE_ELASTICSEARCH_USERNAME="+account.Username, "SLUICE_ELASTICSEARCH_PASSWORD="+account.Password)
}
