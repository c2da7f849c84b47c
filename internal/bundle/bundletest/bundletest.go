// Package bundletest writes bundles for tests, without Terraform.
package bundletest

import (
	"path/filepath"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/password"
	"sluice.local/terraform-provider-sluice/internal/record"
)

// Owner owns what a Bundle writes.
const Owner = "default"

// Bundle is a stored bundle whose writes fail the test if they are refused.
type Bundle struct {
	Path string // empty unless it is a file

	t      testing.TB
	writer *bundle.Writer
	latest *bundle.Bundle
}

// File returns a bundle in a temporary file, with one tenant so that it exists.
func File(t testing.TB) *Bundle {
	path := filepath.Join(t.TempDir(), "bundle.json")
	b := In(t, bundle.NewFileStore(path))
	b.Path = path
	return b
}

// In is File for any store.
func In(t testing.TB, store bundle.Store) *Bundle {
	t.Cleanup(store.Close)
	b := &Bundle{t: t, writer: bundle.NewWriter(store), latest: bundle.New()}
	b.Put("first", bundle.Tenant{})
	return b
}

// Put creates or updates an entry.
func (b *Bundle) Put(name string, spec bundle.Spec) {
	b.t.Helper()
	if b.latest.Entry(bundle.Key{Kind: spec.Kind(), Name: name}) == nil {
		b.write(bundle.Create(Owner, name, spec))
	} else {
		b.write(bundle.Update(b.latest.ID, Owner, name, spec))
	}
}

// Delete removes the entry that has the name and the spec's kind.
func (b *Bundle) Delete(name string, kind bundle.Spec) {
	b.t.Helper()
	b.write(bundle.Delete(b.latest.ID, Owner, bundle.Key{Kind: kind.Kind(), Name: name}))
}

func (b *Bundle) write(change bundle.Change) {
	b.t.Helper()
	var err error
	if b.latest, err = b.writer.Write(b.t.Context(), change); err != nil {
		b.t.Fatal(err)
	}
}

// Offer publishes a topic of JSON records under an alias.
func (b *Bundle) Offer(alias, topic, schema string, controls bundle.Controls) {
	b.t.Helper()
	b.Put(alias, bundle.EventSource{Topic: topic, Direction: bundle.Consume, Format: record.FormatJSON, Schema: schema})
	b.Put(alias, bundle.Option{EventSource: alias, State: bundle.Published, Controls: controls})
}

// OfferForWriting publishes a topic for subscribers to produce to.
func (b *Bundle) OfferForWriting(alias, topic string) {
	b.t.Helper()
	b.Put(alias, bundle.EventSource{Topic: topic, Direction: bundle.Produce, Format: record.FormatUnknown})
	b.Put(alias, bundle.Option{EventSource: alias, State: bundle.Published})
}

// Subscribe creates an application with subscriptions, and returns its user name and password.
func (b *Bundle) Subscribe(application string, aliases ...string) (username, secret string) {
	b.t.Helper()
	secret = password.Generate()
	b.Put(application, Application(b.t, secret))
	for _, alias := range aliases {
		pair := bundle.NewPair(application, alias)
		b.Put(pair.Name(), bundle.Subscription{Pair: pair})
	}
	return bundle.ApplicationUserPrefix + application, secret
}

// Application returns an application with the given password.
func Application(t testing.TB, secret string) bundle.Application {
	t.Helper()
	verifier, err := password.NewVerifier(secret)
	if err != nil {
		t.Fatal(err)
	}
	return bundle.Application{Verifier: &verifier}
}
