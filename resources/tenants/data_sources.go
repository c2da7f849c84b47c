package tenants

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/resources"
)

type tenantList struct {
	Names []string `tfsdk:"names"`
}

var tenantsSource = resources.DataSource[tenantList]{
	Name: "tenants",
	Schema: schema.Schema{
		MarkdownDescription: "The tenants that have an index `<name>-batches`, whoever created it. Needs Elasticsearch.",
		Attributes: map[string]schema.Attribute{
			"names": schema.ListAttribute{Computed: true, ElementType: types.StringType, Description: "The tenants' names, sorted."},
		},
	},
	Read: func(ctx context.Context, op *resources.Op, model *tenantList) error {
		c, err := requireSearch(ctx, op)
		if err != nil {
			return err
		}
		// Listed again, since an apply may have created tenants after it began.
		indices, err := c.List(ctx)
		model.Names = []string{}
		for name := range indices {
			model.Names = append(model.Names, name.Tenant())
		}
		slices.Sort(model.Names)
		return err
	},
}

type tenantSummary struct {
	Name             types.String `tfsdk:"name"`
	Index            *string      `tfsdk:"index"`
	IndexUUID        *string      `tfsdk:"index_uuid"`
	Health           *string      `tfsdk:"health"`
	Status           *string      `tfsdk:"status"`
	Shards           *int64       `tfsdk:"shards"`
	Replicas         *int64       `tfsdk:"replicas"`
	Documents        *int64       `tfsdk:"documents"`
	DeletedDocuments *int64       `tfsdk:"deleted_documents"`
	SizeBytes        *int64       `tfsdk:"size_bytes"`
	PrimarySizeBytes *int64       `tfsdk:"primary_size_bytes"`
}

var tenantSource = resources.DataSource[tenantSummary]{
	Name: "tenant",
	Schema: schema.Schema{
		MarkdownDescription: "The health and size of a tenant's index. Needs Elasticsearch.",
		Attributes: map[string]schema.Attribute{
			"name":               schema.StringAttribute{Required: true, Description: "The tenant's name."},
			"index":              schema.StringAttribute{Computed: true, Description: "The index's name."},
			"index_uuid":         schema.StringAttribute{Computed: true, Description: "The index's uuid."},
			"health":             schema.StringAttribute{Computed: true, Description: "`green`, `yellow` or `red`."},
			"status":             schema.StringAttribute{Computed: true, Description: "`open` or `close`. A closed index has null for its documents and sizes."},
			"shards":             schema.Int64Attribute{Computed: true, Description: "Primary shards."},
			"replicas":           schema.Int64Attribute{Computed: true, Description: "Replicas of each shard."},
			"documents":          schema.Int64Attribute{Computed: true, Description: "Documents in the index. Recent ones can be missing if the account may not refresh it."},
			"deleted_documents":  schema.Int64Attribute{Computed: true, Description: "Deleted documents that still take up space."},
			"size_bytes":         schema.Int64Attribute{Computed: true, Description: "Size on disk, replicas included."},
			"primary_size_bytes": schema.Int64Attribute{Computed: true, Description: "Size on disk of the primary shards."},
		},
	},
	Read: func(ctx context.Context, op *resources.Op, model *tenantSummary) error {
		name, nameErr := parseName(model.Name)
		c, searchErr := requireSearch(ctx, op)
		if err := errors.Join(nameErr, searchErr); err != nil {
			return err
		}
		s, err := c.Summarize(ctx, name)
		*model = tenantSummary{
			Name: model.Name, Index: &s.Index, IndexUUID: &s.UUID, Health: &s.Health, Status: &s.Status,
			Shards: &s.Shards, Replicas: &s.Replicas, Documents: s.Documents, DeletedDocuments: s.Deleted,
			SizeBytes: s.Bytes, PrimarySizeBytes: s.PrimaryBytes,
		}
		return err
	},
}
