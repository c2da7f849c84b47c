package elastic

import (
	"context"
	"errors"
	"fmt"

	"github.com/elastic/go-elasticsearch/v8/esapi"
)

// Summary is an index's row of _cat/indices. A closed index has no counts.
type Summary struct {
	Index     string `json:"index"`
	UUID      string `json:"uuid"`
	Health    string `json:"health"`
	Status    string `json:"status"`
	Shards    int64  `json:"pri,string"`
	Replicas  int64  `json:"rep,string"`
	Documents *int64 `json:"docs.count,string"`
	Deleted   *int64 `json:"docs.deleted,string"`
	Bytes     *int64 `json:"store.size,string"`
	// PrimaryBytes leaves out the replicas.
	PrimaryBytes *int64 `json:"pri.store.size,string"`
}

// Summarize describes an index, or returns ErrNotFound.
func (c *Client) Summarize(ctx context.Context, name Name) (Summary, error) {
	// An index that nobody searches is not refreshed, and its count goes stale. A
	// closed index or a read-only account refuses this, and is still worth describing.
	_ = c.refresh(ctx, name)
	rows, err := do[[]Summary](ctx, c, esapi.CatIndicesRequest{Index: name.target(), Format: "json", Bytes: "b"}, "monitor, on the index and on the cluster")
	if err == nil && (len(rows) != 1 || rows[0].Index != name.Index()) {
		err = errors.New("the name is an alias or a data stream, not a tenant's index")
	}
	if err != nil {
		return Summary{}, name.failed("describing", err)
	}
	return rows[0], nil
}

type contents struct {
	documents, bytes int64
	everWritten      bool
}

type shardCopy struct {
	Routing struct{ Primary bool }
	Docs    *struct{ Count int64 }
	Store   struct {
		Bytes int64 `json:"size_in_bytes"`
	}
	Sequence *struct {
		Highest int64 `json:"max_seq_no"`
	} `json:"seq_no"`
}

// contents adds up the primary shards. _count would not do: it needs the right
// to read documents, and leaves out those that the account's role hides.
func (c *Client) contents(ctx context.Context, name Name, index Index) (contents, error) {
	type stats struct {
		Indices map[string]struct {
			UUID   string
			Shards map[string][]shardCopy
		}
	}
	reply, err := do[stats](ctx, c, esapi.IndicesStatsRequest{Index: name.target(), Metric: []string{"docs", "store"}, Level: "shards"}, "monitor")
	if err != nil {
		return contents{}, err
	}
	var sum contents
	var answered int64
	found := reply.Indices[name.Index()]
	for _, copies := range found.Shards {
		for _, shard := range copies {
			if found.UUID == index.UUID && shard.Routing.Primary && shard.Docs != nil && shard.Sequence != nil {
				answered++
				sum.documents += shard.Docs.Count
				sum.bytes += shard.Store.Bytes
				sum.everWritten = sum.everWritten || shard.Sequence.Highest >= 0
			}
		}
	}
	// A shard that is not assigned is left out of the reply, and is not listed as failed.
	if answered < index.Shards {
		return contents{}, fmt.Errorf("only %d of its %d primary shards answered; check the cluster's health", answered, index.Shards)
	}
	return sum, nil
}

func (c *Client) refresh(ctx context.Context, name Name) error {
	type refreshed struct {
		Shards struct{ Failed int } `json:"_shards"`
	}
	reply, err := do[refreshed](ctx, c, esapi.IndicesRefreshRequest{Index: name.target()}, "maintenance")
	if err == nil && reply.Shards.Failed > 0 {
		return fmt.Errorf("%d of its shards could not be refreshed; check the cluster's health", reply.Shards.Failed)
	}
	return err
}
