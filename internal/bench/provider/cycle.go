package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
	"time"

	"sluice.local/terraform-provider-sluice/internal/bench/proxy"
	"sluice.local/terraform-provider-sluice/internal/testbed"
)

const (
	firstRetention  = "86400000"
	secondRetention = "172800000"
	smallState      = 10
)

type sample struct {
	seconds  float64
	requests int
}

// samples has each step's runs.
type samples map[string][]sample

// compare lets the contestants take turns, so that a noisy minute does not fall on one alone.
func (r *rig) compare(ctx context.Context, chosen []string) (map[contestant]samples, error) {
	// A fresh broker runs interpreted code, which would count against whoever goes first.
	if err := r.cycle(ctx, sluice, min(r.topics, 100), chosen, nil); err != nil {
		return nil, err
	}
	results := map[contestant]samples{floor: {}, sluice: {}, peer: {}}
	for run := range r.runs {
		contestants := []contestant{floor, sluice}
		if r.peer != "" && run < r.peerRuns {
			contestants = append(contestants, peer)
		}
		for _, c := range contestants {
			if err := r.cycle(ctx, c, r.topics, chosen, results[c]); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

// compareCrowded times a small state before and after the cluster fills up.
func (r *rig) compareCrowded(ctx context.Context) (empty, full samples, err error) {
	measure := func() (samples, error) {
		taken := samples{}
		err := r.cycle(ctx, sluice, smallState, steps, nil)
		for run := 0; run < r.runs && err == nil; run++ {
			err = r.cycle(ctx, sluice, smallState, steps, taken)
		}
		return taken, err
	}
	if empty, err = measure(); err != nil {
		return nil, nil, err
	}
	if err := r.addCrowd(ctx); err != nil {
		return nil, nil, err
	}
	full, err = measure()
	return empty, full, err
}

// cycle takes a new state through the chosen steps, and adds their times to taken, which is nil for a warm-up.
func (r *rig) cycle(ctx context.Context, c contestant, topics int, chosen []string, taken samples) error {
	prefix, retention := r.nextPrefix(c), firstRetention
	w, err := r.workspace(ctx, c.configuration(prefix, topics, retention))
	if err != nil {
		return err
	}
	defer w.Remove()

	for _, step := range steps {
		isChosen := slices.Contains(chosen, step)
		if !isChosen && step != create {
			continue
		}
		remaining := topics
		switch step {
		case update:
			retention, err = secondRetention, w.Edit("main.tf", firstRetention, secondRetention)
		case destroy:
			remaining = 0
		}
		if err != nil {
			return err
		}
		took, requests, err := r.timeStep(ctx, w, step)
		if err == nil && c.usesKafka {
			err = r.await(ctx, prefix, remaining, retention)
		}
		if err != nil {
			return fmt.Errorf("%s, %s: %w", c.name, step, err)
		}
		if isChosen && taken != nil {
			log.Printf("%-6s %-12s %5d topics %7.2f s  %s", c.name, step, topics, took.Seconds(), describe(requests))
			taken[step] = append(taken[step], sample{took.Seconds(), requests.Total()})
		}
	}
	return r.removeTopics(ctx, prefix)
}

func (r *rig) nextPrefix(c contestant) string {
	r.cycles++
	return fmt.Sprintf("%s-%d-", c.name, r.cycles)
}

// workspace returns an initialized workspace, which the caller removes.
func (r *rig) workspace(ctx context.Context, configuration string) (*testbed.Workspace, error) {
	w, err := testbed.NewWorkspace(testbed.WorkspaceOptions{CLI: r.terraform, Mirror: r.mirror, Env: []string{
		"TF_VAR_broker=" + r.proxy.Address(), "TF_VAR_username=" + r.kafka.Admin.Username, "TF_VAR_password=" + r.kafka.Admin.Password,
	}})
	if err != nil {
		return nil, err
	}
	if err = w.WriteFile("main.tf", configuration); err == nil {
		err = w.Init(ctx)
	}
	if err != nil {
		w.Remove()
		return nil, err
	}
	return w, nil
}

// timeStep runs one command, which must succeed and, if it is a plan, be empty.
func (r *rig) timeStep(ctx context.Context, w *testbed.Workspace, step string) (time.Duration, proxy.Counts, error) {
	args := []string{"apply", "-auto-approve"}
	switch step {
	case distantPlan:
		r.proxy.SetRoundTrip(r.roundTrip)
		defer r.proxy.SetRoundTrip(0)
		fallthrough
	case plan:
		args = []string{"plan", "-detailed-exitcode"}
	case destroy:
		args = append(args, "-destroy")
	}
	r.proxy.TakeCounts()
	start := time.Now()
	result, err := w.Run(ctx, args...)
	took := time.Since(start)
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("terraform %s exited with %d:\n%s", args[0], result.ExitCode, result.Output[max(0, len(result.Output)-4000):])
	}
	return took, r.proxy.TakeCounts(), err
}

func describe(requests proxy.Counts) string {
	var kinds []string
	for _, key := range slices.Sorted(maps.Keys(requests)) {
		kinds = append(kinds, fmt.Sprintf("%s %d", key.Name(), requests[key]))
	}
	return strings.Join(kinds, ", ")
}
