package catalog

import (
	"reflect"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/bundle"
	"sluice.local/terraform-provider-sluice/internal/record"
	"sluice.local/terraform-provider-sluice/resources/entry"
)

type controlsModel struct {
	Approval        *bool            `tfsdk:"approval"`
	SchemaFiltering *bool            `tfsdk:"schema_filtering"`
	Quota           *quotaModel      `tfsdk:"quota"`
	Redactions      []redactionModel `tfsdk:"redactions"`
	RecordKey       *recordKeyModel  `tfsdk:"record_key"`
	Headers         []string         `tfsdk:"headers"`
}

type quotaModel struct {
	MessagesPerSecond  *float64 `tfsdk:"messages_per_second"`
	MegabytesPerSecond *float64 `tfsdk:"megabytes_per_second"`
}

type redactionModel struct {
	Path    string     `tfsdk:"path"`
	Replace *string    `tfsdk:"replace"`
	Hash    *hashModel `tfsdk:"hash"`
}

type recordKeyModel struct {
	Action string     `tfsdk:"action"`
	Hash   *hashModel `tfsdk:"hash"`
}

type hashModel struct {
	Algorithm string  `tfsdk:"algorithm"`
	Key       *string `tfsdk:"key"`
}

var hashAttribute = schema.SingleNestedAttribute{
	Description: "Replaces the value by its hash, in hex.",
	Optional:    true,
	Attributes: map[string]schema.Attribute{
		"algorithm": schema.StringAttribute{Required: true, Description: "HMAC-SHA-256, HMAC-SHA-512, SHA-256 or SHA-512. A plain hash of a guessable value can be reversed."},
		"key":       schema.StringAttribute{Optional: true, Description: "For the HMAC forms, the name of a key that the gateway holds."},
	},
}

var controlsAttribute = schema.SingleNestedAttribute{
	Description: "What stands between the source and a subscriber.",
	Optional:    true,
	Attributes: map[string]schema.Attribute{
		"approval":         schema.BoolAttribute{Optional: true, Description: "A subscription needs the owner's approval."},
		"schema_filtering": schema.BoolAttribute{Optional: true, Description: "Leaves out records that do not conform, and fields that the schema does not declare."},
		"quota": schema.SingleNestedAttribute{
			Description: "Bounds what each connection receives. The stricter rate wins.",
			Optional:    true,
			Attributes: map[string]schema.Attribute{
				"messages_per_second":  schema.Float64Attribute{Optional: true, Description: "Records per second."},
				"megabytes_per_second": schema.Float64Attribute{Optional: true, Description: "Millions of bytes per second."},
			},
		},
		"redactions": schema.ListNestedAttribute{
			Description: "Fields to hide.",
			Optional:    true,
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"path":    schema.StringAttribute{Required: true, Description: "JSON path of a string field."},
				"replace": schema.StringAttribute{Optional: true, Description: "Replaces the value by this text."},
				"hash":    hashAttribute,
			}},
		},
		"record_key": schema.SingleNestedAttribute{
			Description: "What happens to record keys. Required with redactions.",
			Optional:    true,
			Attributes: map[string]schema.Attribute{
				"action": schema.StringAttribute{Required: true, Description: "pass, drop or hash."},
				"hash":   hashAttribute,
			},
		},
		"headers": schema.SetAttribute{Optional: true, ElementType: types.StringType, Description: "The record headers that pass. With redactions, none does by default."},
	},
}

func (m controlsModel) spec() bundle.Controls {
	controls := bundle.Controls{
		Approval: entry.Value(m.Approval),
		Quota:    (*bundle.Quota)(m.Quota),
		Records: record.Controls{
			SchemaFiltering: entry.Value(m.SchemaFiltering),
			Redactions: entry.Map(m.Redactions, func(r redactionModel) record.Redaction {
				return record.Redaction{Path: r.Path, Replace: r.Replace, Hash: r.Hash.spec()}
			}),
			// Clone keeps an empty list apart from none.
			Headers: slices.Clone(m.Headers),
		},
	}
	slices.Sort(controls.Records.Headers)
	if key := m.RecordKey; key != nil {
		controls.Records.RecordKey = &record.KeyControl{Action: key.Action, Hash: key.Hash.spec()}
	}
	return controls
}

func controlsOf(controls bundle.Controls) *controlsModel {
	m := controlsModel{
		Approval:        entry.Optional(controls.Approval),
		SchemaFiltering: entry.Optional(controls.Records.SchemaFiltering),
		Quota:           (*quotaModel)(controls.Quota),
		Redactions: entry.Map(controls.Records.Redactions, func(r record.Redaction) redactionModel {
			return redactionModel{Path: r.Path, Replace: r.Replace, Hash: hashOf(r.Hash)}
		}),
		Headers: slices.Sorted(slices.Values(controls.Records.Headers)),
	}
	if key := controls.Records.RecordKey; key != nil {
		m.RecordKey = &recordKeyModel{Action: key.Action, Hash: hashOf(key.Hash)}
	}
	if reflect.ValueOf(m).IsZero() {
		return nil
	}
	return &m
}

func (m *hashModel) spec() *record.Hash {
	if m == nil {
		return nil
	}
	return &record.Hash{Algorithm: m.Algorithm, Key: entry.Value(m.Key)}
}

func hashOf(hash *record.Hash) *hashModel {
	if hash == nil {
		return nil
	}
	return &hashModel{Algorithm: hash.Algorithm, Key: entry.Optional(hash.Key)}
}
