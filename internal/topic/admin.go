package topic

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/topicconfig"
)

// Admin reads and changes a cluster's topics for one run of Terraform. It is
// safe for concurrent use, and concurrent calls share their requests.
type Admin struct {
	client   *kgo.Client
	cluster  atomic.Pointer[cluster]
	snapshot snapshot
	defaults func() (topicconfig.Defaults, error)
	applying atomic.Bool

	layouts, descriptions reader
	offsets               map[offsetKind]*batcher[*Topic, []position]

	create, tryCreate       *batcher[Spec, Created]
	configure, tryConfigure *batcher[Alteration, struct{}]
	grow, tryGrow           *batcher[Alteration, struct{}]
	remove                  *batcher[*Topic, struct{}]
}

// cluster is what the latest Metadata response said of the live brokers.
type cluster struct {
	brokers    []kmsg.MetadataResponseBroker
	controller int32
}

// NewAdmin returns an Admin that has read nothing yet.
func NewAdmin(client *kgo.Client) *Admin {
	a := &Admin{client: client, offsets: map[offsetKind]*batcher[*Topic, []position]{}}
	a.defaults = sync.OnceValues(func() (topicconfig.Defaults, error) {
		ctx, cancel := sharedContext()
		defer cancel()
		return topicconfig.ReadDefaults(ctx, client)
	})
	a.snapshot.listing = sync.OnceValue(a.readListing)
	a.layouts, a.descriptions = a.newReader(a.readLayouts), a.newReader(a.readDescriptions)

	topicName := func(t *Topic) string { return t.Name }
	for _, kind := range []offsetKind{logEnd, logStart, firstRecord} {
		a.offsets[kind] = newBatcher(topicName, a.sendListOffsets(kind))
	}
	a.remove = newBatcher(topicName, a.sendDelete)

	specName := func(s Spec) string { return s.Name }
	a.create, a.tryCreate = newBatcher(specName, a.sendCreate(forReal)), newBatcher(specName, a.sendCreate(validateOnly))
	a.configure, a.tryConfigure = newBatcher(Alteration.name, a.sendConfigure(forReal)), newBatcher(Alteration.name, a.sendConfigure(validateOnly))
	a.grow, a.tryGrow = newBatcher(Alteration.name, a.sendGrow(forReal)), newBatcher(Alteration.name, a.sendGrow(validateOnly))
	return a
}

// sharedContext is for a read whose result outlives the caller that started it.
func sharedContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), roundTimeout)
}
