package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/coalesce"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/setting"
)

// DefaultTopic holds the bundle unless the settings say otherwise.
const DefaultTopic = "_sluice.bundle"

const commitTimeout = 2 * time.Minute

// Settings are the SLUICE_BUNDLE_* settings.
var Settings = setting.Group{
	Name: "bundle",
	Help: "Where the policy bundle is kept.",
	Settings: []setting.Setting{
		{Name: "topic", Help: "Compacted topic that holds the bundle. Its name begins with _sluice; the default is " + DefaultTopic + "."},
		{Name: "path", Help: "JSON file that holds the bundle, instead of a topic."},
	},
}

// Store keeps one bundle.
type Store interface {
	// Read returns the whole bundle as last committed, or ErrMissing. It first
	// waits up to wait for a change since the previous Read, and returns the same
	// pointer if there was none.
	Read(ctx context.Context, wait time.Duration) (*Bundle, error)
	// Commit stores what edit makes of the latest bundle, with no other writer in
	// between, and may call edit more than once. A missing bundle is an error
	// unless create is set.
	Commit(ctx context.Context, create bool, edit func(draft *Bundle)) (*Bundle, error)
	// String says where the bundle is.
	String() string
	Close()
}

// Topic returns the topic that the settings name, or "" if they name a file.
func Topic(values setting.Values) (string, error) {
	path, topic := values.Text("path"), values.Text("topic")
	if path != "" && topic != "" && values.Explicit("path") == values.Explicit("topic") {
		return "", fmt.Errorf("set only one of %s and %s", values.Label("path"), values.Label("topic"))
	}
	if path != "" && !values.Explicit("topic") {
		return "", nil
	}

	topic = cmp.Or(topic, DefaultTopic)
	if kafka.CheckTopicSyntax(topic) != nil || !strings.HasPrefix(topic, kafka.ReservedPrefix) {
		return "", fmt.Errorf("%s is %q; it must be a topic name that begins with %s, which no resource or grant can cover", values.Label("topic"), topic, kafka.ReservedPrefix)
	}
	return topic, nil
}

// Open returns the store that the settings name. It calls connect only for a topic.
func Open(values setting.Values, connect func() (kafka.Config, *kgo.Client, error)) (Store, error) {
	topic, err := Topic(values)
	if err != nil {
		return nil, err
	}
	if topic == "" {
		return NewFileStore(values.Text("path")), nil
	}
	config, client, err := connect()
	if err != nil {
		return nil, err
	}
	return NewTopicStore(config, client, topic), nil
}

// Writer applies changes to a store. Those that arrive together share a commit.
type Writer struct {
	queue *coalesce.Queue[Change, written]
}

type written struct {
	bundle  *Bundle
	refusal error
}

// NewWriter returns a writer for the store.
func NewWriter(store Store) *Writer {
	return &Writer{coalesce.New(commitTimeout, func(ctx context.Context, changes []Change) ([]written, error) {
		return commit(ctx, store, changes)
	})}
}

// Write returns the bundle that holds the change, once readers can see it.
func (w *Writer) Write(ctx context.Context, change Change) (*Bundle, error) {
	result, err := w.queue.Do(ctx, change)
	return result.bundle, errors.Join(err, result.refusal)
}

func commit(ctx context.Context, store Store, changes []Change) ([]written, error) {
	create := false
	for _, change := range changes {
		create = create || change.bundleID == ""
	}
	results := make([]written, len(changes))
	committed, err := store.Commit(ctx, create, func(draft *Bundle) {
		for i, change := range changes {
			results[i].refusal = change.Apply(draft)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("writing the bundle to %s: %w", store, err)
	}
	for i := range results {
		results[i].bundle = committed
	}
	return results, nil
}

// draftOf is the bundle for a commit to edit, given what the store read.
func draftOf(current *Bundle, readErr error, create bool) (*Bundle, error) {
	if errors.Is(readErr, ErrMissing) && create {
		return New(), nil
	}
	if readErr != nil {
		return nil, readErr
	}
	return current.Clone(), nil
}

// changedKeys lists the entries in which draft differs from current, which may be nil.
func changedKeys(current, draft *Bundle) []Key {
	var before map[Key]*Entry
	if current != nil {
		before = current.entries
	}
	var keys []Key
	for key, entry := range draft.entries {
		if entry != before[key] && !entry.Same(before[key]) {
			keys = append(keys, key)
		}
	}
	for key := range before {
		if draft.entries[key] == nil {
			keys = append(keys, key)
		}
	}
	return keys
}
