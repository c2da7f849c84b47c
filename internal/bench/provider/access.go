package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"

	"sluice.local/terraform-provider-sluice/internal/poll"
)

const (
	aclsPerIntegrator  = 5
	aclsPerForeignUser = 10
	foreignUsers       = "User:foreign-"
	// The target, which is meant for 200 integrators beside 20,000 foreign ACLs.
	accessAgainstFloor = 2
)

var accessSteps = []string{create, plan, destroy}

// integrators declares a credential and a policy for each, or two resources that depend on each other alike.
func (c contestant) integrators(prefix string, count int) string {
	resources := `
resource "sluice_service_credential" "bench" {
  count = %[1]d
  name  = "%[2]s${count.index}"
}

resource "sluice_access_policy" "bench" {
  count           = %[1]d
  credential      = sluice_service_credential.bench[count.index].id
  data_integrator = ["bench/%[2]s${count.index}"]
}`
	if c == floor {
		const rest = "\n  count = %[1]d\n  partitions = 1\n  replication_factor = 1\n  config = {}\n}\n"
		resources = `resource "floor_topic" "credential" {` + "\n" + `name = "%[2]s${count.index}"` + rest +
			`resource "floor_topic" "policy" {` + "\nname = floor_topic.credential[count.index].name" + rest
	}
	return c.preamble() + fmt.Sprintf(resources, count, prefix)
}

// compareAccess leaves the foreign ACLs on the cluster.
func (r *rig) compareAccess(ctx context.Context) (map[contestant]samples, error) {
	if err := r.addForeignACLs(ctx); err != nil {
		return nil, err
	}
	if err := r.accessCycle(ctx, sluice, samples{}); err != nil {
		return nil, err
	}
	results := map[contestant]samples{floor: {}, sluice: {}}
	for range r.runs {
		for _, c := range []contestant{floor, sluice} {
			if err := r.accessCycle(ctx, c, results[c]); err != nil {
				return nil, err
			}
		}
	}
	return results, r.awaitACLs(ctx, foreignUsers, r.foreignACLs)
}

func (r *rig) accessCycle(ctx context.Context, c contestant, taken samples) error {
	prefix := r.nextPrefix(c)
	w, err := r.workspace(ctx, c.integrators(prefix, r.integrators))
	if err != nil {
		return err
	}
	defer w.Remove()
	for _, step := range accessSteps {
		remaining := r.integrators * aclsPerIntegrator
		if step == destroy || !c.usesKafka {
			remaining = 0
		}
		took, requests, err := r.timeStep(ctx, w, step)
		if err == nil {
			err = r.awaitACLs(ctx, "User:"+prefix, remaining)
		}
		if err != nil {
			return fmt.Errorf("%s, %s: %w", c.name, step, err)
		}
		log.Printf("%-6s %-12s %5d integrators %7.2f s  %s", c.name, step, r.integrators, took.Seconds(), describe(requests))
		taken[step] = append(taken[step], sample{took.Seconds(), requests.Total()})
	}
	return nil
}

func (r *rig) addForeignACLs(ctx context.Context) error {
	log.Printf("creating %d foreign ACLs", r.foreignACLs)
	topics := make([]string, r.foreignACLs)
	for i := range topics {
		topics[i] = fmt.Sprint("foreign-", i)
	}
	for part := range slices.Chunk(topics, aclsPerForeignUser) {
		created, err := r.admin.CreateACLs(ctx, kadm.NewACLs().Allow("User:"+part[0]).Topics(part...).ResourcePatternType(kadm.ACLPatternLiteral).Operations(kadm.OpRead))
		for _, result := range created {
			err = errors.Join(err, result.Err)
		}
		if err != nil {
			return err
		}
	}
	return r.awaitACLs(ctx, foreignUsers, r.foreignACLs)
}

// awaitACLs waits until the principals that have the prefix hold exactly that many ACLs.
func (r *rig) awaitACLs(ctx context.Context, prefix string, want int) error {
	ctx, cancel := context.WithTimeoutCause(ctx, settleTimeout, fmt.Errorf("the broker does not have %d ACLs for %s*", want, prefix))
	defer cancel()
	return poll.Until(ctx, func() (bool, error) {
		results, err := r.admin.DescribeACLs(ctx, kadm.NewACLs().Allow().AllowHosts().AnyResource().ResourcePatternType(kadm.ACLPatternAny).Operations(kadm.OpAny))
		if err != nil {
			return false, err
		}
		held := slices.DeleteFunc(results[0].Described, func(acl kadm.DescribedACL) bool { return !strings.HasPrefix(acl.Principal, prefix) })
		return len(held) == want, results[0].Err
	})
}

func reportAccess(out io.Writer, o options, results map[contestant]samples) {
	fmt.Fprintf(out, "\n%d integrators (%d ACLs) beside %d foreign ACLs; median of %d runs.\n\n", o.integrators, o.integrators*aclsPerIntegrator, o.foreignACLs, o.runs)
	rows := [][]string{{"Step", "Floor s", "Sluice s", "× floor", "Target", "Requests"}}
	for _, step := range accessSteps {
		base, ours := results[floor].median(step), results[sluice].median(step)
		ratio, target := ours.seconds/base.seconds, "-"
		if step == create {
			target = atMost(ratio, accessAgainstFloor)
		}
		rows = append(rows, []string{step, decimal(base.seconds), decimal(ours.seconds), decimal(ratio), target, fmt.Sprint(ours.requests)})
	}
	printTable(out, rows)
}
