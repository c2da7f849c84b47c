//go:build acceptance

package access_test

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/poll"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/acctest"
	"sluice.local/terraform-provider-sluice/internal/testbed/quickstart"
)

// aclRow is a row of a table in docs/permissions.md: type, name, operations.
var aclRow = regexp.MustCompile("(?m)^\\| (Topic|Cluster|TransactionalId) \\| `([^`*]+)(\\*?)` \\| ([A-Za-z, ]+) \\|")

// documented returns the ACLs that docs/permissions.md lists under a heading.
func (g *target) documented(heading string) (acls []kmsg.CreateACLsRequestCreation) {
	page, err := os.ReadFile("../../docs/permissions.md")
	g.check(err)
	_, section, _ := strings.Cut(string(page), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, row := range aclRow.FindAllStringSubmatch(section, -1) {
		acl := kmsg.CreateACLsRequestCreation{ResourceName: row[2], ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral, Host: "*", PermissionType: kmsg.ACLPermissionTypeAllow}
		if row[3] != "" {
			acl.ResourcePatternType = kmsg.ACLResourcePatternTypePrefixed
		}
		g.check(acl.ResourceType.UnmarshalText([]byte(row[1])))
		for operation := range strings.SplitSeq(row[4], ", ") {
			g.check(acl.Operation.UnmarshalText([]byte(operation)))
			acls = append(acls, acl)
		}
	}
	return acls
}

// actAs makes the project sign in as a new user that has only those ACLs.
func (g *target) actAs(cluster *testbed.Kafka, acls []kmsg.CreateACLsRequestCreation) {
	ctx := g.t.Context()
	account, err := cluster.CreateUser(ctx, acctest.Name("ci"))
	g.check(err)
	request := kmsg.CreateACLsRequest{Creations: slices.Clone(acls)}
	for i := range request.Creations {
		request.Creations[i].Principal = "User:" + account.Username
	}
	_, err = request.RequestWith(ctx, acctest.Client(g.t, cluster.Bootstrap[0], cluster.Admin))
	g.check(err)
	g.check(poll.Until(ctx, func() (bool, error) {
		held, err := g.admin.DescribeACLs(ctx, kadm.NewACLs().Allow("User:"+account.Username).AllowHosts().AnyResource().ResourcePatternType(kadm.ACLPatternAny).Operations(kadm.OpAny))
		return err == nil && len(held[0].Described) == len(acls), err
	}))
	g.Env = append(g.Env, cluster.EnvFor(account)...)
}

func TestTheDocumentedPermissionsAreEnough(t *testing.T) {
	cluster := acctest.Kafka(t)
	g := onKafka(t, cluster)
	for _, name := range []string{"main.tf", "claim.schema.json"} {
		g.check(g.WriteFile(name, example(t, "quickstart/"+name)))
	}
	g.check(g.WriteFile("versions.tf", ""))
	toPlan := g.documented("A plan")
	toApply := append(g.documented("An apply"), toPlan...)

	g.actAs(cluster, toPlan)
	g.Succeeds("plan", "to add")
	g.Refuses("apply -auto-approve", "needs Alter on the cluster")
	g.actAs(cluster, toApply)
	accounts, err := quickstart.Apply(t.Context(), g.Workspace)
	g.check(err)

	gateway := acctest.Gateway(t, append(cluster.EnvFor(accounts.Gateway), quickstart.KeyVariable+"="+strings.Repeat("k", 32)))
	g.check(quickstart.Write(t.Context(), gateway.Address, accounts.Integrator, quickstart.Claim))
	_, err = quickstart.Read(t.Context(), gateway.Address, accounts.Subscriber, quickstart.Alias, "g", 1)
	g.check(err)
	forgery := acctest.Client(t, cluster.Bootstrap[0], accounts.Gateway, kgo.DisableIdempotentWrite()).ProduceSync(t.Context(), &kgo.Record{Topic: bundle.DefaultTopic, Key: []byte("x")})
	if err := forgery.FirstErr(); !errors.Is(err, kerr.TopicAuthorizationFailed) {
		t.Fatalf("the gateway's account wrote the bundle: %v", err)
	}

	// A shorter retention and a destruction both look into the records.
	g.actAs(cluster, toPlan)
	g.PlansEmpty()
	g.Refuses("plan -destroy", "force_destroy")
	g.check(g.Edit("main.tf", quickstart.Retention, "86400000\nforce_destroy = true"))
	g.check(g.Edit("main.tf", "partitions      = 3", "partitions = 4"))
	g.Succeeds("plan", "1 to change")
	g.actAs(cluster, toApply)
	g.Applies("1 changed")
	g.Succeeds("destroy -auto-approve")
}
