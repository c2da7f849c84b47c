package resources

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/setting"
)

const openTimeout = time.Minute

// ErrUnknownSettings means that the provider block depends on a resource that
// does not exist yet. Plan and Read may return it: the checks then wait for the apply.
var ErrUnknownSettings = errors.New("the provider's settings are not known yet; apply the resources that they come from first")

// Platform is the provider's settings and open services, for one plan or apply.
type Platform struct {
	owner    *string                   // nil while unknown
	settings map[string]setting.Values // by group; absent while unknown
	unknown  bool
	// unchecked is set once a plan has been let through without its checks, to keep an error from being repeated.
	unchecked atomic.Bool
	services  sync.Map
	held      sync.Map // the models in the state, by heldKey
}

// NewPlatform returns a platform that has connected to nothing. Settings that are
// unknown are left out, and complete says whether any were.
func NewPlatform(owner *string, settings map[string]setting.Values, complete bool) *Platform {
	return &Platform{owner: owner, settings: settings, unknown: !complete}
}

// Owner returns the name under which bundle entries are written.
func (p *Platform) Owner() (string, error) {
	if p.owner == nil {
		return "", ErrUnknownSettings
	}
	return *p.owner, nil
}

// Settings returns a group's values.
func (p *Platform) Settings(group setting.Group) (setting.Values, error) {
	values, known := p.settings[group.Name]
	if !known {
		return values, ErrUnknownSettings
	}
	return values, nil
}

// Service is something that the resources of one run share, such as a client
// or a snapshot. It is opened on first use, once, whether or not that succeeds.
type Service[T any] struct {
	open func(context.Context, *Platform) (T, error)
}

// NewService declares a service.
func NewService[T any](open func(context.Context, *Platform) (T, error)) *Service[T] {
	return &Service[T]{open}
}

type opened[T any] struct {
	once  sync.Once
	value T
	err   error
}

// Get returns the platform's instance of the service.
func (s *Service[T]) Get(ctx context.Context, p *Platform) (T, error) {
	slot, _ := p.services.LoadOrStore(s, new(opened[T]))
	o, _ := slot.(*opened[T])
	o.once.Do(func() {
		// Others wait for the result, so the first caller's deadline does not apply.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), openTimeout)
		defer cancel()
		o.value, o.err = s.open(ctx, p)
		if _, inherited := errors.AsType[*serviceError](o.err); o.err != nil && !inherited {
			o.err = &serviceError{error: o.err}
		}
	})
	return o.value, o.err
}

// serviceError is a failure that every resource would repeat.
type serviceError struct {
	error
	reported atomic.Bool
}

func (e *serviceError) Unwrap() error { return e.error }

// Cluster is the provider's connection to Kafka.
type Cluster struct {
	Config kafka.Config
	Client *kgo.Client
}

// Kafka connects to the cluster.
var Kafka = NewService(func(ctx context.Context, p *Platform) (Cluster, error) {
	values, err := p.Settings(kafka.Settings)
	if err != nil {
		return Cluster{}, err
	}
	config, err := kafka.ParseConfig(values)
	if err != nil {
		return Cluster{}, err
	}
	client, err := config.Connect(ctx)
	return Cluster{Config: config, Client: client}, err
})
