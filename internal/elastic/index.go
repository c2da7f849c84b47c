package elastic

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
)

// A mapping can gain fields but never lose or retype one, so it is written once and never compared.
//
//go:embed mapping.json
var batchMapping []byte

// Index is a tenant's index as the server has it.
type Index struct {
	// UUID is new each time that an index is created.
	UUID     string `json:"index.uuid"`
	Shards   int64  `json:"index.number_of_shards,string"`
	Replicas int64  `json:"index.number_of_replicas,string"`
	// WriteBlock is "true" while the index takes no documents.
	WriteBlock string `json:"index.blocks.write"`
}

// Layout is what a new index asks for. Nil leaves the choice to a template or the server.
type Layout struct {
	Shards   *int64 `json:"number_of_shards,omitempty"`
	Replicas *int64 `json:"number_of_replicas,omitempty"`
}

type settingsByIndex map[string]struct{ Settings Index }

func (c *Client) settings(ctx context.Context, target []string) (settingsByIndex, error) {
	return do[settingsByIndex](ctx, c, esapi.IndicesGetSettingsRequest{
		Index:           target,
		Name:            []string{"index.uuid", "index.number_of_*", "index.blocks.write"},
		FlatSettings:    new(true),
		ExpandWildcards: "all",
	}, "view_index_metadata")
}

// List returns the tenants' indices, in one request. It silently lacks those
// that the account may not see, so only Get can tell that one is gone.
func (c *Client) List(ctx context.Context) (map[Name]Index, error) {
	reply, err := c.settings(ctx, []string{"*" + indexSuffix})
	if err != nil {
		return nil, fmt.Errorf("listing the indices *%s: %w", indexSuffix, err)
	}
	indices := map[Name]Index{}
	for index, found := range reply {
		tenant, suffixed := strings.CutSuffix(index, indexSuffix)
		if name, err := ParseName(tenant); suffixed && err == nil {
			indices[name] = found.Settings
		}
	}
	return indices, nil
}

// Get returns an index, or ErrNotFound.
func (c *Client) Get(ctx context.Context, name Name) (Index, error) {
	reply, err := c.settings(ctx, name.target())
	found := reply[name.Index()].Settings
	if err == nil && found.UUID == "" {
		err = fmt.Errorf("the name stands for %q, so it is an alias or a data stream, and Sluice manages only a plain index; "+
			"choose another name, or take the tenant out of the state with terraform state rm", slices.Sorted(maps.Keys(reply)))
	}
	return found, name.failed("reading", err)
}

// ReplacedError is an index that has the name of ours, and another uuid.
type ReplacedError struct {
	Name          Name
	Found, Wanted string
}

func (e *ReplacedError) Error() string {
	return fmt.Sprintf("the index %s has the uuid %s, and the state has %s: it was deleted and created again outside Terraform, or this is another cluster",
		e.Name.Index(), e.Found, e.Wanted)
}

// GetOwn is Get for the index with the given uuid. Another one is a ReplacedError.
func (c *Client) GetOwn(ctx context.Context, name Name, uuid string) (Index, error) {
	index, err := c.Get(ctx, name)
	if err == nil && index.UUID != uuid {
		return Index{}, &ReplacedError{Name: name, Found: index.UUID, Wanted: uuid}
	}
	return index, err
}

// Create makes an index with the batch mapping, or returns ErrExists.
func (c *Client) Create(ctx context.Context, name Name, layout Layout) (Index, error) {
	body, err := json.Marshal(struct {
		Settings Layout          `json:"settings"`
		Mappings json.RawMessage `json:"mappings"`
	}{layout, batchMapping})
	if err == nil {
		err = c.change(ctx, esapi.IndicesCreateRequest{Index: name.Index(), Body: bytes.NewReader(body)}, "create_index")
	}
	if err != nil {
		return Index{}, name.failed("creating", err)
	}
	return c.Get(ctx, name)
}

// SetReplicas changes the number of replicas of the index with the given uuid.
func (c *Client) SetReplicas(ctx context.Context, name Name, uuid string, replicas int64) error {
	if _, err := c.GetOwn(ctx, name, uuid); err != nil {
		return err
	}
	return name.failed("setting the replicas of", c.putSettings(ctx, name, fmt.Sprintf(`{"index.number_of_replicas":%d}`, replicas)))
}

func (c *Client) putSettings(ctx context.Context, name Name, settings string) error {
	return c.change(ctx, esapi.IndicesPutSettingsRequest{Index: name.target(), Body: strings.NewReader(settings)}, "manage")
}
