package policy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/poll"
	"sluice.local/terraform-provider-sluice/internal/record"
)

const (
	// gracePeriod is how long subscribers are served while the bundle cannot be read.
	gracePeriod = time.Minute
	changeWait  = 2 * time.Second
	retryPause  = 500 * time.Millisecond
)

// Follower holds the policy of the latest bundle.
type Follower struct {
	store    bundle.Store
	log      *slog.Logger
	compiler compiler
	current  atomic.Pointer[Policy]

	bundle   *bundle.Bundle
	lastRead atomic.Pointer[time.Time]
}

// Load reads and compiles the bundle.
func Load(ctx context.Context, store bundle.Store, keys record.Keys, log *slog.Logger) (*Follower, error) {
	b, err := store.Read(ctx, 0)
	if errors.Is(err, bundle.ErrMissing) {
		return nil, fmt.Errorf("%w; apply a configuration that has a tenant, an option or a policy first, or check the bundle settings", err)
	}
	if err != nil {
		return nil, err
	}
	f := &Follower{store: store, log: log, compiler: compiler{keys: keys, log: log}}
	f.lastRead.Store(new(time.Now()))
	return f, f.activate(b)
}

// Current returns the policy in force.
func (f *Follower) Current() *Policy { return f.current.Load() }

// Age is the time since the policy was last seen to be the latest.
func (f *Follower) Age() time.Duration { return time.Since(*f.lastRead.Load()) }

// Follow applies changes until ctx ends.
func (f *Follower) Follow(ctx context.Context) {
	var lastFailure string
	for ctx.Err() == nil {
		err := f.refresh(ctx)
		if err == nil || ctx.Err() != nil {
			lastFailure = ""
			continue
		}
		if err.Error() != lastFailure {
			lastFailure = err.Error()
			f.log.Error("cannot follow the bundle", "store", f.store.String(), "error", err)
		}
		if errors.Is(err, bundle.ErrMissing) || errors.Is(err, bundle.ErrReplaced) || f.Age() > gracePeriod {
			f.outdate(err)
		}
		_ = poll.Sleep(ctx, retryPause)
	}
}

func (f *Follower) refresh(ctx context.Context) error {
	b, err := f.store.Read(ctx, changeWait)
	if err != nil {
		return err
	}
	if err := b.Expect(f.bundle.ID); err != nil {
		return fmt.Errorf("%w, or restart the gateway to accept the new one", err)
	}
	f.lastRead.Store(new(time.Now()))
	if b != f.bundle || f.compiler.lacksKey || f.Current().Outdated != nil {
		// The compiler has logged an unreadable guardrail. It must not hold up a revocation.
		_ = f.activate(b)
	}
	return nil
}

func (f *Follower) activate(b *bundle.Bundle) error {
	policy, err := f.compiler.compile(b)
	f.current.Store(policy)
	if b != f.bundle {
		f.log.Info("bundle loaded", "store", f.store.String(), "id", b.ID, "revision", b.Revision, "applications", len(policy.applications), "guardrails", len(policy.Guardrails))
	}
	f.bundle = b
	return err
}

func (f *Follower) outdate(cause error) {
	if last := *f.Current(); last.Outdated == nil {
		last.Outdated = cause
		f.current.Store(&last)
		f.log.Error("subscribers are not served until the bundle can be read again", "error", cause)
	}
}
