// Package access has the resources for credentials and what they may do.
package access

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/access"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/internal/setting"
	"sluice.local/terraform-provider-sluice/resources"
	"sluice.local/terraform-provider-sluice/resources/ibmcloud"
)

// Resources lists the package's resources.
var Resources = []func() resource.Resource{serviceCredential.New, accessPolicy.New, oauthClient.New}

var backEnd = resources.NewService(func(ctx context.Context, p *resources.Platform) (access.BackEnd, error) {
	config, err := ibmcloud.Config.Get(ctx, p)
	if err != nil {
		return nil, err
	}
	if config.EventStreams == "" {
		cluster, err := resources.Kafka.Get(ctx, p)
		if err != nil {
			return nil, err
		}
		return access.NewKafka(ctx, cluster.Client, cluster.Config)
	}

	connection, err := p.Settings(kafka.Settings)
	if err != nil {
		return nil, err
	}
	session, err := ibmcloud.Session.Get(ctx, p)
	if err != nil {
		return nil, err
	}
	return access.NewIAM(ctx, config, session, apiKeyOf(connection))
})

// dialect needs no connection, so a plan has the same values whether or not one can be made.
func dialect(ctx context.Context, op *resources.Op) (access.Dialect, error) {
	config, err := ibmcloud.Config.Get(ctx, op.Platform)
	return access.DialectOf(config), err
}

// apiKeyOf returns the IBM Cloud API key that a Kafka connection signs in with, or "".
func apiKeyOf(connection setting.Values) string {
	if strings.EqualFold(connection.Text("sasl_mechanism"), kafka.Plain) && connection.Text("sasl_username") == "token" {
		return connection.Text("sasl_password")
	}
	return connection.Text("oauth_ibm_api_key")
}

var survey = resources.NewService(func(ctx context.Context, p *resources.Platform) (access.Survey, error) {
	b, err := backEnd.Get(ctx, p)
	if err != nil {
		return nil, err
	}
	return b.Survey(ctx)
})

// backEndFor returns the back end, if it can manage the credential named in attribute.
func backEndFor(ctx context.Context, op *resources.Op, attribute string, credential types.String) (access.BackEnd, error) {
	b, err := backEnd.Get(ctx, op.Platform)
	if err != nil {
		return nil, err
	}
	return b, problem.Under(attribute, b.CheckName(credential.ValueString()))
}

func setOf(items []string) types.Set {
	values := make([]attr.Value, len(items))
	for i, item := range items {
		values[i] = types.StringValue(item)
	}
	return types.SetValueMust(types.StringType, values)
}

// optionalSet is null for no items.
func optionalSet(items []string) types.Set {
	if len(items) == 0 {
		return types.SetNull(types.StringType)
	}
	return setOf(items)
}

// optionalString is null for no text.
func optionalString(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}

// stringsOf returns the items of a known set. A null item is "", which no check accepts.
func stringsOf(set types.Set) (items []string) {
	for _, element := range set.Elements() {
		item, _ := element.(types.String)
		items = append(items, item.ValueString())
	}
	return items
}
