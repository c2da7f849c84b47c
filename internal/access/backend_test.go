package access

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	cloud "sluice.local/terraform-provider-sluice/internal/testbed/ibm"
)

// fixture is a back end on a stand-in, with a second opinion on who signs in.
type fixture struct {
	BackEnd
	t       *testing.T
	signsIn func(name, secret string) bool
}

func onKafka(t *testing.T) (fixture, *testbed.Kafka) {
	cluster := acctest.EmbeddedKafka(t)
	b, err := NewKafka(t.Context(), acctest.Client(t, cluster.Bootstrap[0], cluster.Admin), kafka.Config{Username: cluster.Admin.Username})
	f := fixture{b, t, func(name, secret string) bool {
		return acctest.Client(t, cluster.Bootstrap[0], testbed.Account{Username: name, Password: secret}).Ping(t.Context()) == nil
	}}
	f.must(err)
	t.Cleanup(b.writer.Close)
	return f, cluster
}

func onEach(t *testing.T, test func(fixture)) {
	t.Run("kafka", func(t *testing.T) { f, _ := onKafka(t); test(f) })
	t.Run("iam", func(t *testing.T) { t.Parallel(); test(onIAM(t, cloud.Unkind).fixture) })
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) refuses(err error, words string) {
	f.t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		f.t.Fatalf("got %v, want %q", err, words)
	}
}

func (f fixture) create(name string, grants ...Grant) (credential Credential, secret string) {
	f.t.Helper()
	secret = NewPassword()
	f.must(f.CreateCredential(f.t.Context(), name, secret, func(c Credential) { credential = c }))
	if len(grants) > 0 {
		f.must(f.CreatePolicy(f.t.Context(), Identity{Name: name}, grants, func(Identity) {}))
	}
	return credential, secret
}

func (f fixture) survey() Survey {
	f.t.Helper()
	s, err := f.Survey(f.t.Context())
	f.must(err)
	return s
}

func (f fixture) holds(id Identity, grants ...Grant) {
	f.t.Helper()
	want, _ := f.Describe(grants)
	if held, err := f.survey().Permissions(f.t.Context(), id); err != nil || !slices.Equal(held.Lines, want) {
		f.t.Fatalf("%s holds %q (%v), want %q", id.Name, held.Lines, err, want)
	}
}

var readA, writeA, readB = onTopic("a", Reader), onTopic("a", Writer), onTopic("b", Reader)

func TestLifeCycleLeavesANeighbourAlone(t *testing.T) {
	onEach(t, func(f fixture) {
		ctx := f.t.Context()
		neighbour, _ := f.create("clinic-10", readA)
		credential, first := f.create("clinic-1")
		id := credential.Identity
		f.holds(id)
		f.must(f.CreatePolicy(ctx, Identity{Name: id.Name}, []Grant{readA, writeA}, func(Identity) {}))
		f.must(f.SetPolicy(ctx, id, []Grant{readA, readB}))

		second := NewPassword()
		f.must(f.Rotate(ctx, id, second, func(c Credential) { credential = c }))
		current, err := f.survey().Credential(ctx, credential)
		if err != nil || !slices.Equal(current.Keys, credential.Keys) || f.signsIn(id.Name, first) || !f.signsIn(id.Name, second) {
			f.t.Fatalf("after a rotation to %v: %+v, %v", credential.Keys, current, err)
		}
		f.holds(id, readA, readB)

		f.must(f.DeleteCredential(ctx, id))
		f.must(f.DeleteCredential(ctx, id))
		f.must(f.SetPolicy(ctx, id, nil))
		if _, err := f.survey().Credential(ctx, credential); !errors.Is(err, ErrNotFound) {
			f.t.Fatalf("a deleted credential: %v", err)
		}
		namesake, _ := f.create(id.Name)
		f.holds(namesake.Identity)
		f.holds(neighbour.Identity, readA)
	})
}

func TestOnlyOneOfManyCreationsSucceeds(t *testing.T) {
	onEach(t, func(f fixture) {
		ctx := f.t.Context()
		f.refuses(f.CreatePolicy(ctx, Identity{Name: "c"}, []Grant{readA}, func(Identity) {}), "no such credential")
		for _, create := range []func() error{
			func() error { return f.CreateCredential(ctx, "c", NewPassword(), func(Credential) {}) },
			func() error { return f.CreatePolicy(ctx, Identity{Name: "c"}, []Grant{readA}, func(Identity) {}) },
		} {
			var group sync.WaitGroup
			var refused atomic.Int32
			for range 5 {
				group.Go(func() {
					if errors.Is(create(), ErrExists) {
						refused.Add(1)
					}
				})
			}
			group.Wait()
			if again := create(); refused.Load() != 4 || !errors.Is(again, ErrExists) {
				f.t.Fatalf("%d of 5 were refused, and then: %v", refused.Load(), again)
			}
		}
	})
}

func TestACredentialOfTheOtherBackEndIsAnErrorNotGone(t *testing.T) {
	onEach(t, func(f fixture) {
		id := Identity{Name: "c", Principal: "iam-ServiceId-1"}
		if _, isIAM := f.BackEnd.(*IAM); isIAM {
			id = userIdentity("c")
		}
		_, err := f.survey().Permissions(f.t.Context(), id)
		f.refuses(err, "other back end")
		f.refuses(f.DeleteCredential(f.t.Context(), id), "other back end")
	})
}

func TestKafkaRefusesANewUserThatOldACLsWouldEmpower(t *testing.T) {
	f, cluster := onKafka(t)
	_, err := acctest.Admin(t, cluster).CreateACLs(t.Context(), kadm.NewACLs().Allow("User:c").Topics("*").ResourcePatternType(kadm.ACLPatternLiteral).Operations(kadm.OpAll))
	f.must(err)
	if err := f.CreateCredential(t.Context(), "c", NewPassword(), func(Credential) {}); !errors.Is(err, ErrExists) {
		t.Fatal(err)
	}
}

func TestKafkaAddsBeforeItRemovesAndListsOnceForAllWrites(t *testing.T) {
	f, cluster := onKafka(t)
	var mu sync.Mutex
	var seen []string
	cluster.Fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.Fake.KeepControl()
		mu.Lock()
		defer mu.Unlock()
		switch request := request.(type) {
		case *kmsg.CreateACLsRequest, *kmsg.DeleteACLsRequest:
			seen = append(seen, kmsg.NameForKey(request.Key()))
		case *kmsg.DescribeACLsRequest:
			if request.Principal == nil {
				seen = append(seen, "listing")
			}
		}
		return nil, nil, false
	})
	credential, _ := f.create("c", readA)
	f.must(f.SetPolicy(t.Context(), credential.Identity, []Grant{readB}))
	f.create("d", readA)
	f.holds(credential.Identity, readB)
	mu.Lock()
	defer mu.Unlock()
	if want := []string{"listing", "CreateACLs", "CreateACLs", "DeleteACLs", "CreateACLs", "listing"}; !slices.Equal(seen, want) {
		t.Fatalf("got %v, want %v", seen, want)
	}
}
