package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"sluice.local/terraform-provider-sluice/internal/testbed"
)

// The targets, which are meant for 1,000 topics.
const (
	writesAgainstPeer = 12
	maxPlanRequests   = 29
	// "As quick as on an empty cluster", with room for the noise of a run this short.
	crowdedAgainstEmpty = 1.25
)

var againstFloor = map[string]float64{create: 1.5, plan: 1.25, distantPlan: 1.5, update: 1.5, destroy: 1.5}

// median returns a step's median time, with the most requests that any run made.
func (s samples) median(step string) sample {
	var result sample
	var times []float64
	for _, run := range s[step] {
		times = append(times, run.seconds)
		result.requests = max(result.requests, run.requests)
	}
	if n := len(times); n > 0 {
		slices.Sort(times)
		result.seconds = (times[(n-1)/2] + times[n/2]) / 2
	}
	return result
}

// writes is the time of create, update and destroy together, or 0 unless all were measured.
func (s samples) writes() float64 {
	sum := 0.0
	for _, step := range []string{create, update, destroy} {
		if len(s[step]) == 0 {
			return 0
		}
		sum += s.median(step).seconds
	}
	return sum
}

func reportComparison(out io.Writer, o options, results map[contestant]samples) {
	fmt.Fprintf(out, "\n%d topics, median of %d runs. Terraform %s, Kafka %s, %d cores; distant-plan has %v of round trip.\n\n",
		o.topics, o.runs, testbed.TerraformVersion, testbed.DefaultKafkaVersion, runtime.NumCPU(), o.roundTrip)
	rows := [][]string{{"Scenario", "Floor s", "Sluice s", "× floor", "Target", "Requests", "Peer s", "Peer × floor", "Peer requests"}}
	for _, step := range steps {
		if len(results[sluice][step]) == 0 {
			continue
		}
		base, ours, theirs := results[floor].median(step), results[sluice].median(step), results[peer].median(step)
		ratio := ours.seconds / base.seconds
		requests := fmt.Sprint(ours.requests)
		if step == plan || step == distantPlan {
			requests += fmt.Sprintf(" (≤ %d: %s)", maxPlanRequests, verdict(ours.requests <= maxPlanRequests))
		}
		peerCells := []string{"-", "-", "-"}
		if o.peer != "" {
			peerCells = []string{decimal(theirs.seconds), decimal(theirs.seconds / base.seconds), fmt.Sprint(theirs.requests)}
		}
		rows = append(rows, append([]string{step, decimal(base.seconds), decimal(ours.seconds), decimal(ratio), atMost(ratio, againstFloor[step]), requests}, peerCells...))
	}
	printTable(out, rows)

	if ours, theirs := results[sluice].writes(), results[peer].writes(); theirs > 0 {
		fmt.Fprintf(out, "\nCreate, update and destroy together: Sluice %.2f s, the peer %.2f s (median of %d), %.1f times as long (≥ %d: %s).\n",
			ours, theirs, len(results[peer][create]), theirs/ours, writesAgainstPeer, verdict(theirs/ours >= writesAgainstPeer))
	}
}

func reportCrowded(out io.Writer, o options, empty, full samples) {
	fmt.Fprintf(out, "\nSluice with %d topics in its state, on an empty cluster and beside %d others; median of %d runs.\n\n", smallState, o.crowd, o.runs)
	rows := [][]string{{"Scenario", "Empty s", "Crowded s", "× empty", "Target", "Requests, empty", "Requests, crowded"}}
	for _, step := range steps {
		before, after := empty.median(step), full.median(step)
		ratio := after.seconds / before.seconds
		rows = append(rows, []string{
			step, decimal(before.seconds), decimal(after.seconds), decimal(ratio), atMost(ratio, crowdedAgainstEmpty),
			fmt.Sprint(before.requests), fmt.Sprint(after.requests),
		})
	}
	printTable(out, rows)
}

// printTable writes Markdown that also lines up in a terminal.
func printTable(out io.Writer, rows [][]string) {
	table := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	for _, row := range slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
		fmt.Fprintf(table, "| %s\t|\n", strings.Join(row, "\t| "))
	}
	_ = table.Flush()
}

func decimal(value float64) string { return fmt.Sprintf("%.2f", value) }

func atMost(value, limit float64) string {
	return fmt.Sprintf("≤ %g: %s", limit, verdict(value <= limit))
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}
