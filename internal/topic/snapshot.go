package topic

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// directLookups is how many callers read by name before a listing is worth its cost.
	directLookups = 12
	// pageSize is how many topics' settings one request reads. Settings cost far more
	// than a listing, and one state's topics tend to be neighbours by name.
	pageSize = 500
)

// snapshot is what one run has read so far. Terraform asks for ten resources at
// a time, so only reading ahead makes a large plan take a few requests.
type snapshot struct {
	known   sync.Map // *Topic by name, from direct reads
	lookups atomic.Int64
	listing func() listing
}

// listing is every topic that the account may describe.
type listing struct {
	pages          map[string]page // by the name of each topic on the page
	byCollisionKey map[string]string
}

// page reads the settings of its topics on first use. It is empty if that fails.
type page func() answers[*Topic]

// Lookup returns those of the topics that exist, as they were at some time in this run.
// A topic is left out only after a direct read has found it missing.
func (a *Admin) Lookup(ctx context.Context, names ...string) (map[string]*Topic, error) {
	found := make(map[string]*Topic, len(names))
	keepUnknown := func(read func(name string) *Topic) {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			if t := read(name); t != nil {
				found[name] = t
			}
			return found[name] != nil
		})
	}
	keepUnknown(a.snapshot.readBefore)
	if len(names) > 0 && a.snapshot.lookups.Add(1) > directLookups {
		keepUnknown(a.snapshot.readAhead)
	}
	direct, err := a.descriptions.find(ctx, names...)
	for name, t := range direct {
		a.snapshot.known.Store(name, t)
		found[name] = t
	}
	return found, err
}

// Refresh is Lookup for owned topics. It fails on one that someone has created again.
func (a *Admin) Refresh(ctx context.Context, owned Owned) (map[string]*Topic, error) {
	found, err := a.Lookup(ctx, owned.names()...)
	return found, errors.Join(err, owned.verify(found))
}

func (s *snapshot) readBefore(name string) *Topic {
	stored, _ := s.known.Load(name)
	t, _ := stored.(*Topic)
	return t
}

func (s *snapshot) readAhead(name string) *Topic {
	if read, listed := s.listing().pages[name]; listed {
		return read()[name].value
	}
	return nil
}

// readListing drops its errors: the direct read that follows a miss reports them, by topic.
func (a *Admin) readListing() listing {
	ctx, cancel := sharedContext()
	defer cancel()
	listed, _ := a.readLayouts(ctx, a.client, nil)
	all := listing{make(map[string]page, len(listed)), make(map[string]string, len(listed))}
	for names := range slices.Chunk(slices.Sorted(maps.Keys(listed)), pageSize) {
		read := sync.OnceValue(func() answers[*Topic] { return a.readPage(listed, names) })
		for _, name := range names {
			all.pages[name], all.byCollisionKey[CollisionKey(name)] = read, name
		}
	}
	return all
}

func (a *Admin) readPage(listed answers[*Topic], names []string) answers[*Topic] {
	ctx, cancel := sharedContext()
	defer cancel()
	configs, err := readConfigs(ctx, a.client, names)
	if err != nil {
		return nil
	}
	found := make(answers[*Topic], len(names))
	for _, name := range names {
		found[name] = listed[name]
	}
	addConfigs(found, configs)
	if a.addMoves(ctx, found) != nil {
		return nil
	}
	return found
}

// List returns the wanted topics as they are now, sorted by name and without their
// settings. Kafka leaves out those that the account may not describe.
func (a *Admin) List(ctx context.Context, wanted func(name string) bool) ([]*Topic, error) {
	listed, err := a.readLayouts(ctx, a.client, nil)
	if err == nil {
		maps.DeleteFunc(listed, func(name string, _ answer[*Topic]) bool { return !wanted(name) })
		err = a.addMoves(ctx, listed)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the topics: %w", err)
	}
	var topics []*Topic
	var failures []error
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if t := listed[name].value; t != nil {
			topics = append(topics, t)
		}
		failures = append(failures, describing.failed(name, listed[name].err))
	}
	return topics, errors.Join(failures...)
}
