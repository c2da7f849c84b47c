// Package poll waits for a remote change to show.
package poll

import (
	"context"
	"time"
)

const (
	firstPause   = 2 * time.Millisecond
	longestPause = 500 * time.Millisecond
)

// Until calls look at once, and then with growing pauses, until it reports
// done or fails, or the context ends.
func Until(ctx context.Context, look func() (done bool, err error)) error {
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		if done, err := look(); done || err != nil {
			return err
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Sleep pauses, unless the context ends first.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
