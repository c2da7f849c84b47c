package entry

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/resources"
)

// Session is one run's view of the bundle: what was stored when it began, and
// a draft with the entries planned since.
type Session struct {
	Owner string

	writer  *bundle.Writer
	stored  *bundle.Bundle // nil if there was no bundle
	missing error          // says so

	mu    sync.Mutex
	draft *bundle.Bundle
	// partial is set once an entry could not be drafted, for values not known yet.
	partial bool
}

// Bundle reads the bundle, once per run.
var Bundle = resources.NewService(func(ctx context.Context, p *resources.Platform) (*Session, error) {
	owner, ownerErr := p.Owner()
	values, valuesErr := p.Settings(bundle.Settings)
	if ownerErr != nil || valuesErr != nil {
		return nil, resources.ErrUnknownSettings
	}
	store, err := bundle.Open(values, func() (kafka.Config, *kgo.Client, error) {
		cluster, err := resources.Kafka.Get(ctx, p)
		return cluster.Config, cluster.Client, err
	})
	if err != nil {
		return nil, err
	}

	s := &Session{Owner: owner, writer: bundle.NewWriter(store)}
	switch s.stored, err = store.Read(ctx, 0); {
	case errors.Is(err, bundle.ErrMissing):
		s.missing, s.draft = err, bundle.New()
	case err != nil:
		return nil, err
	default:
		s.draft = s.stored.Clone()
	}
	return s, nil
})

// Stored returns the bundle as the run found it, or nil if there was none.
func (s *Session) Stored() *bundle.Bundle { return s.stored }

// Find returns a stored entry, or nil. bundleID is the bundle that the state says
// it was written to, and is empty at an import. A bundle that is gone or is
// another one is an error: it never means that the entry was deleted.
func (s *Session) Find(bundleID string, key bundle.Key) (*bundle.Entry, error) {
	switch {
	case s.stored == nil && bundleID == "":
		return nil, nil
	case s.stored == nil:
		return nil, fmt.Errorf("%w, but the state has %s in it; check the bundle settings, or restore the bundle. "+
			"To start a new one instead, take its entries out of the state with terraform state rm", s.missing, key)
	case bundleID != "":
		if err := s.stored.Expect(bundleID); err != nil {
			return nil, err
		}
	}
	return s.stored.Entry(key), nil
}

// Write commits a change, and returns the bundle that holds it.
func (s *Session) Write(ctx context.Context, op *resources.Op, change bundle.Change) (*bundle.Bundle, error) {
	committed, err := s.writer.Write(ctx, change)
	if exists, ok := errors.AsType[*bundle.ExistsError](err); ok {
		return nil, op.AlreadyExists(exists.Key.String(), exists.Key.Name)
	}
	return committed, err
}

// Draft checks a spec against what is stored and planned, and adds it to the
// latter. What another change in the plan could still put right is a warning;
// the write enforces it.
func (s *Session) Draft(op *resources.Op, name string, spec bundle.Spec) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.draft.Preview(s.Owner, name, spec)
	// What looks dangling may only refer to an entry that could not be drafted.
	if undrafted := s.partial && errors.Is(err, bundle.ErrDangling); !undrafted && !bundle.OnlyUnmet(err) {
		return err
	}
	if !s.partial {
		op.Warn("The apply will refuse this, unless another change in it comes first", err)
	}
	s.forget(bundle.Key{Kind: spec.Kind(), Name: name})
	return nil
}

// DraftAnew notes that an entry will be created, so one that it replaces passes nothing on.
func (s *Session) DraftAnew(key bundle.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draft.Forget(key)
}

// DraftUnknown notes that an entry will change in a way that is not known yet.
func (s *Session) DraftUnknown(key bundle.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(key)
}

func (s *Session) forget(key bundle.Key) {
	s.draft.Forget(key)
	s.partial = true
}
