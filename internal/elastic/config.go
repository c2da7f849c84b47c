// Package elastic manages tenants' indices on Elasticsearch and OpenSearch.
package elastic

import "sluice.local/terraform-provider-sluice/internal/setting"

// Settings are the SLUICE_ELASTICSEARCH_* settings.
var Settings = setting.Group{
	Name: "elasticsearch",
	Help: "The connection to Elasticsearch or OpenSearch.",
	Settings: []setting.Setting{
		{Name: "addresses", Help: "URLs of the nodes, in a list or separated by commas.", Type: setting.List},
	},
}
