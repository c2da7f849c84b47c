// Command provider times real Terraform on many topics: with Sluice, with a
// provider that does nothing, and with Mongey/terraform-provider-kafka.
// docs/benchmarks.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The scenarios. The first five are the steps of one life cycle, in order.
const (
	create      = "create"
	plan        = "plan"
	distantPlan = "distant-plan"
	update      = "update"
	destroy     = "destroy"
	crowded     = "crowded"
	access      = "access"
)

var (
	steps     = []string{create, plan, distantPlan, update, destroy}
	scenarios = append(slices.Clone(steps), crowded, access)
)

type options struct {
	topics, crowd            int
	integrators, foreignACLs int
	runs, peerRuns           int
	roundTrip                time.Duration
	scenarios                []string
	peer                     string
}

func main() {
	log.SetFlags(0)
	var o options
	flag.IntVar(&o.topics, "count", 1000, "topics in the state")
	flag.IntVar(&o.crowd, "crowd", 5000, "other topics on the cluster, in the crowded scenario")
	flag.IntVar(&o.integrators, "integrators", 200, "credentials, each with a policy, in the access scenario")
	flag.IntVar(&o.foreignACLs, "foreign-acls", 20000, "other ACLs on the cluster, in the access scenario")
	flag.IntVar(&o.runs, "runs", 3, "runs to take the median of")
	flag.IntVar(&o.peerRuns, "peer-runs", 1, "how many of the runs include the peer, which is slow")
	flag.DurationVar(&o.roundTrip, "round-trip", 50*time.Millisecond, "distance to the broker, in the distant-plan scenario")
	flag.StringVar(&o.peer, "peer", "", "path of the binary of Mongey/terraform-provider-kafka")
	chosen := flag.String("scenarios", strings.Join(scenarios, ","), "what to measure")
	flag.Parse()
	o.scenarios = strings.Split(*chosen, ",")

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func (o options) check() error {
	for _, name := range o.scenarios {
		if !slices.Contains(scenarios, name) {
			return fmt.Errorf("-scenarios has %q; choose from %s", name, strings.Join(scenarios, ", "))
		}
	}
	if min(o.topics, o.crowd, o.integrators, o.foreignACLs, o.runs, o.peerRuns) < 1 {
		return errors.New("-count, -crowd, -integrators, -foreign-acls, -runs and -peer-runs must be at least 1")
	}
	return nil
}

func run(ctx context.Context, o options, out io.Writer) error {
	if err := o.check(); err != nil {
		return err
	}
	r, err := newRig(ctx, o)
	defer r.stop()
	if err != nil {
		return err
	}

	if chosen := slices.DeleteFunc(slices.Clone(o.scenarios), func(s string) bool { return !slices.Contains(steps, s) }); len(chosen) > 0 {
		results, err := r.compare(ctx, chosen)
		if err != nil {
			return err
		}
		reportComparison(out, o, results)
	}
	// These two come last, since they leave the cluster crowded.
	if slices.Contains(o.scenarios, crowded) {
		empty, full, err := r.compareCrowded(ctx)
		if err != nil {
			return err
		}
		reportCrowded(out, o, empty, full)
	}
	if slices.Contains(o.scenarios, access) {
		results, err := r.compareAccess(ctx)
		if err != nil {
			return err
		}
		reportAccess(out, o, results)
	}
	return nil
}
