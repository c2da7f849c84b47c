// Package tenants has the resource and data sources for tenants.
package tenants

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"sluice.local/terraform-provider-sluice/internal/elastic"
	"sluice.local/terraform-provider-sluice/resources"
)

// What the package serves.
var (
	Resources   = []func() resource.Resource{tenantResource.New}
	DataSources = []func() datasource.DataSource{tenantSource.New, tenantsSource.New}
)

// cluster is one run's Elasticsearch.
type cluster struct {
	*elastic.Client
	// listed is the indices as the run found them. Only a refresh may rely on it.
	listed map[elastic.Name]elastic.Index
}

// searchClient is nil where no Elasticsearch is configured. It makes no request.
var searchClient = resources.NewService(func(_ context.Context, p *resources.Platform) (*elastic.Client, error) {
	values, err := p.Settings(elastic.Settings)
	if err != nil {
		return nil, err
	}
	client, err := elastic.NewClient(values)
	if errors.Is(err, elastic.ErrNotConfigured) {
		return nil, nil
	}
	return client, err
})

// search is nil where searchClient is. Its one listing serves every refresh,
// and tests the connection once for all tenants.
var search = resources.NewService(func(ctx context.Context, p *resources.Platform) (*cluster, error) {
	client, err := searchClient.Get(ctx, p)
	if err != nil || client == nil {
		return nil, err
	}
	listed, err := client.List(ctx)
	return &cluster{Client: client, listed: listed}, err
})

// requireSearch is search for a caller that cannot do without.
func requireSearch(ctx context.Context, op *resources.Op) (*cluster, error) {
	c, err := search.Get(ctx, op.Platform)
	if err == nil && c == nil {
		return nil, elastic.ErrNotConfigured
	}
	return c, err
}
