package access

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice.local/terraform-provider-sluice/internal/ibm"
	cloud "sluice.local/terraform-provider-sluice/internal/testbed/ibm"
)

type iamFixture struct {
	fixture
	cloud   *cloud.Cloud
	console *cloud.Console
}

func onIAM(t *testing.T, quirks cloud.Quirks) iamFixture {
	f := iamFixture{cloud: cloud.Start(t, quirks)}
	f.console = cloud.NewConsole(t, f.cloud.IAMEnv())
	b, err := NewIAM(t.Context(), f.console.Config, f.console.Session, "")
	f.fixture = fixture{b, t, func(_, secret string) bool {
		_, err := ibm.SignIn(f.console.Config.TokenURL, secret)
		return err == nil
	}}
	f.must(err)
	return f
}

func (f iamFixture) hasOneIDAndKey(name string) {
	f.t.Helper()
	if ids, keys := f.cloud.ServiceIDs(name); ids != 1 || keys != 1 || f.cloud.PendingFaults() > 0 {
		f.t.Fatalf("%d Service IDs, %d keys, %d faults not met", ids, keys, f.cloud.PendingFaults())
	}
}

// inOrder requires that no request to later came before the last to earlier.
func (f iamFixture) inOrder(earlier, later string) {
	f.t.Helper()
	requests := f.cloud.TakeRequests()
	if at := slices.Index(requests, later); at < 0 || !slices.Contains(requests[:at], earlier) || slices.Contains(requests[at:], earlier) {
		f.t.Fatalf("want %s before %s: %q", earlier, later, requests)
	}
}

func TestLostRepliesLeaveNoSecondObject(t *testing.T) {
	f := onIAM(t, cloud.Unkind)
	f.cloud.Inject(
		cloud.Fault{Route: cloud.CreateServiceID, Status: http.StatusTooManyRequests}, cloud.Fault{Route: cloud.CreateServiceID},
		cloud.Fault{Route: cloud.CreateKey}, cloud.Fault{Route: cloud.CreatePolicy}, cloud.Fault{Route: cloud.ListPolicies, Status: http.StatusBadGateway},
	)
	credential, _ := f.create("c", readA)
	f.hasOneIDAndKey("c")

	f.cloud.Inject(cloud.Fault{Route: cloud.CreateKey}, cloud.Fault{Route: cloud.DeleteKey}, cloud.Fault{Route: cloud.DeletePolicy})
	secret := NewPassword()
	f.must(f.Rotate(t.Context(), credential.Identity, secret, func(Credential) {}))
	f.must(f.SetPolicy(t.Context(), credential.Identity, []Grant{readB}))
	f.hasOneIDAndKey("c")
	f.holds(credential.Identity, readB)
	if !f.cloud.Allows(secret, cloud.Need{Role: "Reader", ResourceType: "topic", Resource: "b"}) {
		t.Fatal("the new key does not work")
	}
}

func TestIAMAddsBeforeItRemoves(t *testing.T) {
	f := onIAM(t, cloud.Unkind)
	credential, _ := f.create("c", readA)
	f.cloud.TakeRequests()
	f.must(f.Rotate(t.Context(), credential.Identity, NewPassword(), func(Credential) {}))
	f.inOrder(cloud.CreateKey, cloud.DeleteKey)
	f.must(f.SetPolicy(t.Context(), credential.Identity, []Grant{readB}))
	f.inOrder(cloud.CreatePolicy, cloud.DeletePolicy)
}

func TestARoleChangesInPlaceDespiteAStaleETag(t *testing.T) {
	f := onIAM(t, cloud.Unkind)
	credential, secret := f.create("c", readA)
	for _, grants := range [][]Grant{{readA, writeA}, {readA}, {readA, writeA}} {
		f.cloud.TakeRequests()
		f.cloud.StaleNextETags()
		f.must(f.SetPolicy(t.Context(), credential.Identity, grants))
		requests := strings.Join(f.cloud.TakeRequests(), "\n")
		writes := f.cloud.Allows(secret, cloud.Need{Role: "Writer", ResourceType: "topic", Resource: "a"})
		if writes != (len(grants) == 2) || strings.Count(requests, cloud.ReplacePolicy) != 2 || strings.Contains(requests, cloud.DeletePolicy) {
			t.Fatalf("with %v it writes: %v, after\n%s", grants, writes, requests)
		}
	}
}

func TestWiderPoliciesShowAndAreRemoved(t *testing.T) {
	f := onIAM(t, cloud.Unkind)
	credential, _ := f.create("c", readA)
	f.console.Grant(credential.Principal, cloud.Need{Role: "Manager"})
	f.console.Grant(credential.Principal, cloud.Need{Role: "Reader", ResourceType: "topic"})
	held, err := f.survey().Permissions(t.Context(), credential.Identity)
	if err != nil || len(held.Lines) != 4 || len(held.Grants) != 2 {
		t.Fatalf("%+v, %v", held, err)
	}
	f.must(f.SetPolicy(t.Context(), credential.Identity, []Grant{readA}))
	f.holds(credential.Identity, readA)
}

func TestNamesakes(t *testing.T) {
	f := onIAM(t, cloud.Unkind)
	f.console.AddServiceID("twin")
	f.console.AddServiceID("twin")
	f.refuses(f.CreatePolicy(t.Context(), Identity{Name: "twin"}, []Grant{readA}, func(Identity) {}), "several Service IDs")

	ours, _ := f.create("c")
	config := f.console.Config
	config.EventStreams = "11111111-1111-1111-1111-111111111111"
	b, err := NewIAM(t.Context(), config, f.console.Session, "")
	f.must(err)
	otherInstance := fixture{BackEnd: b, t: t}
	theirs, _ := otherInstance.create("c", readB)
	stranger := Identity{Name: "c", Principal: f.console.AddServiceID("c")}

	f.must(f.CreatePolicy(t.Context(), Identity{Name: "c"}, []Grant{readA}, func(Identity) {}))
	f.holds(ours.Identity, readA)
	f.holds(stranger)
	otherInstance.holds(theirs.Identity, readB)
}

func TestIAMRefusesTheProvidersOwnIdentities(t *testing.T) {
	f := onIAM(t, cloud.Calm)
	admin, key := f.create("kafka-admin")
	f.cloud.Inject(cloud.Fault{Route: cloud.GetServiceID, Status: http.StatusForbidden})
	b, err := NewIAM(t.Context(), f.console.Config, f.console.Session, key)
	f.must(err)
	const refusal = "that the provider signs in with"
	f.refuses(b.CheckName(admin.Name), refusal)
	f.refuses(b.DeleteCredential(t.Context(), admin.Identity), refusal)
	// Its name could not be read, so the write has to notice.
	f.refuses(b.CreatePolicy(t.Context(), Identity{Name: cloud.OperatorName}, []Grant{readA}, func(Identity) {}), refusal)
}

func TestAGivenKey(t *testing.T) {
	f := onIAM(t, cloud.Unkind)
	credential, secret := f.create("c")
	_, othersSecret := f.create("other")
	rotate := func(secret string) error {
		return f.Rotate(t.Context(), credential.Identity, secret, func(Credential) {})
	}
	f.must(rotate(secret))
	f.refuses(rotate(othersSecret), "another identity")

	canary := NewPassword()
	f.cloud.Inject(cloud.Fault{Route: cloud.CreateKey, Status: http.StatusBadRequest})
	if err := rotate(canary); err == nil || strings.Contains(err.Error(), canary) || !f.signsIn("c", secret) {
		t.Fatalf("a refused rotation must keep the old key and hide the new: %v", err)
	}
	f.console.DisableKey(credential.Keys[0])
	f.refuses(rotate(secret), "has been disabled")
	f.hasOneIDAndKey("c")
}

func TestADeniedReadIsNotAMissingCredential(t *testing.T) {
	f := onIAM(t, cloud.Calm)
	credential, _ := f.create("c")
	f.cloud.Inject(cloud.Fault{Route: cloud.ListKeys, Status: http.StatusForbidden})
	survey := f.survey()
	if current, err := survey.Credential(t.Context(), credential); err != nil || !slices.Equal(current.Keys, credential.Keys) {
		t.Fatalf("without the account's keys: %+v, %v", current, err)
	}

	unlisted, _ := f.create("unlisted")
	f.cloud.Inject(cloud.Fault{Route: cloud.GetServiceID, Status: http.StatusForbidden})
	if _, err := survey.Credential(t.Context(), unlisted); errors.Is(err, ErrNotFound) || !ibm.HasStatus(err, http.StatusForbidden) {
		t.Fatal(err)
	}
}

func TestExpiredTokensAreRenewed(t *testing.T) {
	t.Parallel()
	quirks := cloud.Calm
	quirks.TokenLifetime = 2 * time.Second
	f := onIAM(t, quirks)
	time.Sleep(quirks.TokenLifetime)
	f.create("c", readA)
}

func TestARefreshCostsPagesNotResources(t *testing.T) {
	t.Parallel()
	f := onIAM(t, cloud.Calm)
	var credentials []Credential
	for n := range 1000 {
		credential, _ := f.create(fmt.Sprint("c", n), readA)
		credentials = append(credentials, credential)
	}
	f.cloud.TakeRequests()
	survey := f.survey()
	for _, credential := range credentials {
		current, keysErr := survey.Credential(t.Context(), credential)
		held, policiesErr := survey.Permissions(t.Context(), credential.Identity)
		if keysErr != nil || policiesErr != nil || len(current.Keys) != 1 || len(held.Lines) != 2 {
			t.Fatal(current, keysErr, held, policiesErr)
		}
	}
	// 1,001 Service IDs, 1,001 keys and 2,000 policies.
	if requests := f.cloud.TakeRequests(); len(requests) != 11+11+20 {
		t.Fatalf("%d requests", len(requests))
	}
}

func TestAKeyIsLostOnlyIfIAMSaysSo(t *testing.T) {
	f := onIAM(t, cloud.Calm)
	credential, _ := f.create("c")
	hasKeys := func(want int) {
		t.Helper()
		if current, err := f.survey().Credential(t.Context(), credential); err != nil || len(current.Keys) != want {
			t.Fatalf("%+v (%v), want %d keys", current, err, want)
		}
	}
	f.cloud.UnlistKey(credential.Keys[0])
	hasKeys(1)
	f.cloud.Inject(cloud.Fault{Route: cloud.GetKey, Status: http.StatusForbidden})
	_, err := f.survey().Credential(t.Context(), credential)
	f.refuses(err, "not permitted")
	f.console.DisableKey(credential.Keys[0])
	hasKeys(0)
	f.console.DeleteKey(credential.Keys[0])
	hasKeys(0)
}
