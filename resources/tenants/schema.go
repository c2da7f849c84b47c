package tenants

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/elastic"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/resources"
)

const maxShards = 1024

// Values of the status attribute.
const (
	statusActive  = "active"
	statusNoIndex = "drifted: the index is missing; apply creates an empty one"
	statusNoEntry = "drifted: the bundle entry is missing or damaged; apply writes it again"
	statusNoScope = "drifted: the App ID scope or its role is missing or changed; apply repairs it"
)

var tenantResource = resources.Resource[tenant]{
	Name: "tenant",
	Schema: schema.Schema{
		MarkdownDescription: "A tenant: an entry in the bundle and, where Elasticsearch is configured, the index `<name>-batches`. Where App ID is, also the scope and role `tenant_<name>`.",
		Attributes: map[string]schema.Attribute{
			"id":   resources.Stable("The tenant's name, and its import id."),
			"name": resources.NamePart("Lowercase letters, digits, `-` and `_`, beginning with a letter or digit. A change replaces the tenant."),
			"shards": schema.Int64Attribute{
				Optional: true, Computed: true,
				Description: "Primary shards of the index, fixed when it is created. If left out, a template or the server chooses.",
				Validators:  []validator.Int64{int64validator.Between(1, maxShards)},
			},
			"replicas": schema.Int64Attribute{
				Optional: true, Computed: true,
				Description: "Replicas of each shard, changed in place. If left out, the server's value is recorded and left alone.",
				Validators:  []validator.Int64{int64validator.AtLeast(0)},
			},
			"force_destroy": schema.BoolAttribute{
				Optional: true, Computed: true, Default: booldefault.StaticBool(false),
				Description: "Lets the index be deleted while it holds documents. It counts only once it has been applied.",
			},
			"index":      resources.Stable("The index's name. Null without Elasticsearch."),
			"index_uuid": resources.Stable("The index's uuid. An index with another one is never changed or deleted."),
			"bundle_id":  resources.Stable("The bundle that holds the tenant's entry. Null for an index that was imported without one."),
			"scope":      resources.Stable("The tenant's scope in App ID. Null without App ID."),
			"status":     resources.Stable("`active`, or what the next apply repairs."),
		},
	},
	Plan:        plan,
	Create:      createWithScope,
	Read:        read,
	Update:      updateWithScope,
	CheckDelete: checkDelete,
	Delete:      destroy,
}

type tenant struct {
	ID           types.String `tfsdk:"id"`
	Name         types.String `tfsdk:"name"`
	Shards       types.Int64  `tfsdk:"shards"`
	Replicas     types.Int64  `tfsdk:"replicas"`
	ForceDestroy types.Bool   `tfsdk:"force_destroy"`
	Index        types.String `tfsdk:"index"`
	IndexUUID    types.String `tfsdk:"index_uuid"`
	BundleID     types.String `tfsdk:"bundle_id"`
	Scope        types.String `tfsdk:"scope"`
	Status       types.String `tfsdk:"status"`
}

// checkedName parses the id, which an import or an edited state can set to anything.
func (t *tenant) checkedName() (elastic.Name, error) { return parseName(t.ID) }

func parseName(name types.String) (elastic.Name, error) {
	parsed, err := elastic.ParseName(name.ValueString())
	return parsed, problem.Under("name", err)
}

func (t *tenant) key() bundle.Key {
	return bundle.Key{Kind: bundle.Tenant{}.Kind(), Name: t.ID.ValueString()}
}

func (t *tenant) hasIndex() bool { return !t.IndexUUID.IsNull() }
func (t *tenant) hasEntry() bool { return !t.BundleID.IsNull() }

func (t *tenant) setIndex(name elastic.Name, index elastic.Index) {
	t.Index, t.IndexUUID = types.StringValue(name.Index()), types.StringValue(index.UUID)
	t.Shards, t.Replicas = types.Int64Value(index.Shards), types.Int64Value(index.Replicas)
}
