package main

import (
	"strings"
	"testing"
)

func TestReportJudgesMediansAgainstTargets(t *testing.T) {
	var out strings.Builder
	reportComparison(&out, options{peer: "given"}, map[contestant]samples{
		floor:  {create: {{2, 0}}, plan: {{2, 0}}, update: {{1, 0}}, destroy: {{1, 0}}},
		sluice: {create: {{9, 5}, {3, 7}, {1, 6}}, plan: {{2, 30}, {4, 8}}, update: {{1, 1}}, destroy: {{1, 1}}},
		peer:   {create: {{40, 90}}, plan: {{2, 80}}, update: {{10, 1}}, destroy: {{5, 1}}},
	})
	report := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{
		"| create | 2.00 | 3.00 | 1.50 | ≤ 1.5: met | 7 | 40.00 | 20.00 | 90 |",
		"| plan | 2.00 | 3.00 | 1.50 | ≤ 1.25: MISSED | 30 (≤ 29: MISSED) |",
		"11.0 times as long (≥ 12: MISSED)",
	} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q:\n%s", want, out.String())
		}
	}
	if strings.Contains(report, "| "+distantPlan) {
		t.Errorf("the report has a scenario that was not measured:\n%s", out.String())
	}
}
