package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/testbed/quickstart"
)

const tourTimeout = 2 * time.Minute

// tour prints only what the programs have really answered, and fails if that is not what it should be.
func (s *stage) tour(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tourTimeout)
	defer cancel()
	for _, stop := range []func(context.Context) error{s.showRedaction, s.showIsolation, s.showGuardrails, s.showDrift} {
		if err := stop(ctx); err != nil {
			return err
		}
	}
	return nil
}

func heading(format string, args ...any) { fmt.Printf("\n"+format+"\n", args...) }
func row(label, text string)             { fmt.Printf("  %-22s %s\n", label, text) }

func (s *stage) showRedaction(ctx context.Context) error {
	if err := quickstart.Write(ctx, s.gateway.Address, s.Integrator, quickstart.InvalidClaim, quickstart.Claim); err != nil {
		return err
	}
	received, err := quickstart.Read(ctx, s.gateway.Address, s.Subscriber, quickstart.Alias, "demo", 1)
	if err != nil {
		return err
	}
	if received[0].Offset != 1 {
		return errors.New("the subscriber received the record that does not conform")
	}
	heading("%s writes to %s; %s reads %s.", s.Integrator.Username, quickstart.Topic, s.Subscriber.Username, quickstart.Alias)
	if err := compare(quickstart.Claim, string(received[0].Value)); err != nil {
		return err
	}
	fmt.Println(`  Another claim, with "status":"lost", breaks the schema and was left out.`)
	return nil
}

func (s *stage) showIsolation(ctx context.Context) error {
	heading("Each sees only its own.")
	for _, attempt := range []struct {
		account testbed.Account
		topic   string
	}{{s.Integrator, bundle.DefaultTopic}, {s.Subscriber, quickstart.Topic}} {
		client, err := testbed.NewClient(s.gateway.Address, attempt.account)
		if err != nil {
			return err
		}
		_, err = kadm.NewClient(client).ListTopics(ctx, attempt.topic)
		client.Close()
		if !errors.Is(err, kerr.TopicAuthorizationFailed) {
			return fmt.Errorf("%s was not refused %s: %w", attempt.account.Username, attempt.topic, err)
		}
		row(attempt.account.Username, attempt.topic+": "+kerr.TopicAuthorizationFailed.Message)
	}
	return nil
}

var policyWords = regexp.MustCompile(`configured policy\. (.*?)( Error:|$)`)

func (s *stage) showGuardrails(ctx context.Context) error {
	client, err := testbed.NewClient(s.gateway.Address, s.kafka.Admin)
	if err != nil {
		return err
	}
	defer client.Close()
	admin := kadm.NewClient(client)

	heading("Guardrails hold for an administrator on the wire, and in the pull request.")
	for _, attempt := range []struct {
		label string
		err   error
	}{
		{"set retention.ms=1", quickstart.SetRetention(ctx, admin, "1")},
		{"create 100 partitions", quickstart.CreateTopic(ctx, admin, "wide", 100)},
	} {
		if !errors.Is(attempt.err, kerr.PolicyViolation) {
			return fmt.Errorf("%q was not refused by a policy: %w", attempt.label, attempt.err)
		}
		row(attempt.label, kerr.PolicyViolation.Message+": "+policyWords.FindStringSubmatch(attempt.err.Error())[1])
	}

	plan, err := quickstart.PlanWithRetention(ctx, s.workspace, quickstart.TwoWeeks)
	words := policyWords.FindStringSubmatch(quickstart.Unwrap(plan.Output))
	if err != nil || words == nil {
		return errors.Join(err, fmt.Errorf("the plan was not refused by a policy:\n%s", plan.Output))
	}
	row("plan 14 days in HCL", "Error: "+words[1])
	return nil
}

var retentionChange = regexp.MustCompile(`~ retention_ms.*`)

func (s *stage) showDrift(ctx context.Context) error {
	client, err := s.kafka.Client(s.kafka.Admin)
	if err != nil {
		return err
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	if err := quickstart.SetRetention(ctx, admin, "86400000"); err != nil {
		return err
	}
	plan, err := s.workspace.Plan(ctx)
	change := retentionChange.FindString(plan.Output)
	if err != nil || change == "" {
		return errors.Join(err, fmt.Errorf("the plan does not show the drift:\n%s", plan.Output))
	}
	heading("Someone changes the retention on the broker, behind the gateway.")
	row(fmt.Sprintf("plan (exit code %d)", plan.ExitCode), strings.Join(strings.Fields(change), " "))

	if _, err := s.workspace.Apply(ctx); err != nil {
		return err
	}
	repaired, err := quickstart.CurrentRetention(ctx, admin)
	row("apply", "the broker has retention.ms="+repaired)
	return err
}
