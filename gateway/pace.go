package gateway

import (
	"time"

	"sluice.local/terraform-provider-sluice/internal/bundle"
)

const (
	// paceSlack is the idle time that counts as credit. Without it, the time that
	// a fetch itself takes would keep a client below its quota.
	paceSlack = time.Second
	// A tiny rate must not overflow a Duration, which would lift the quota.
	longestDebt = 24 * time.Hour
)

// pace holds a connection to its quotas by making it wait off what it has
// received. Some clients ignore a throttle time, so the gateway does the waiting.
type pace struct{ paidUntil time.Time }

func (p *pace) wait() time.Duration { return max(time.Until(p.paidUntil), 0) }

func (p *pace) charge(quota *bundle.Quota, messages, bytes int) {
	if quota == nil {
		return
	}
	var seconds float64
	if rate := quota.MessagesPerSecond; rate != nil {
		seconds = float64(messages) / *rate
	}
	if rate := quota.MegabytesPerSecond; rate != nil {
		seconds = max(seconds, float64(bytes)/1e6 / *rate)
	}
	if earliest := time.Now().Add(-paceSlack); p.paidUntil.Before(earliest) {
		p.paidUntil = earliest
	}
	p.paidUntil = p.paidUntil.Add(time.Duration(min(seconds, longestDebt.Seconds()) * float64(time.Second)))
}
