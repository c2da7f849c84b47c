// Package access has the resources for credentials and what they may do.
package access

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"sluice.local/terraform-provider-sluice/internal/access"
	"sluice.local/terraform-provider-sluice/internal/problem"
	"sluice.local/terraform-provider-sluice/resources"
)

// Resources lists the package's resources.
var Resources = []func() resource.Resource{serviceCredential.New, accessPolicy.New}

var backEnd = resources.NewService(func(ctx context.Context, p *resources.Platform) (*access.Kafka, error) {
	cluster, err := resources.Kafka.Get(ctx, p)
	return access.NewKafka(cluster.Client, cluster.Config.Username), err
})

// snapshot declares a listing that one run's refreshes share.
func snapshot[T any](list func(*access.Kafka, context.Context) (T, error)) *resources.Service[T] {
	return resources.NewService(func(ctx context.Context, p *resources.Platform) (listed T, err error) {
		kafka, err := backEnd.Get(ctx, p)
		if err != nil {
			return listed, err
		}
		return list(kafka, ctx)
	})
}

// backEndFor returns the back end, if it can manage the credential named in attribute.
func backEndFor(ctx context.Context, op *resources.Op, attribute string, credential types.String) (*access.Kafka, error) {
	kafka, err := backEnd.Get(ctx, op.Platform)
	if err != nil {
		return nil, err
	}
	return kafka, problem.Under(attribute, kafka.CheckName(credential.ValueString()))
}
