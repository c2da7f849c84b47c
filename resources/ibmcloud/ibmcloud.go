// Package ibmcloud has the IBM Cloud services that the resources of one run share.
package ibmcloud

import (
	"context"
	"errors"

	"sluice.local/terraform-provider-sluice/internal/appid"
	"sluice.local/terraform-provider-sluice/internal/ibm"
	"sluice.local/terraform-provider-sluice/resources"
)

// Config is the provider's ibm settings.
var Config = resources.NewService(func(_ context.Context, p *resources.Platform) (ibm.Config, error) {
	values, err := p.Settings(ibm.Settings)
	if err != nil {
		return ibm.Config{}, err
	}
	return ibm.ParseConfig(values)
})

// Session signs in. Call it only if Config names a service.
var Session = resources.NewService(func(ctx context.Context, p *resources.Platform) (*ibm.Session, error) {
	config, err := Config.Get(ctx, p)
	if err != nil {
		return nil, err
	}
	return ibm.SignIn(config.TokenURL, config.APIKey)
})

var errNoAppID = errors.New("no App ID is configured: set ibm.app_id_url and ibm.app_id_application (SLUICE_IBM_APP_ID_URL, SLUICE_IBM_APP_ID_APPLICATION)")

// AppID is nil where none is configured.
var AppID = resources.NewService(func(ctx context.Context, p *resources.Platform) (*appid.Catalog, error) {
	config, err := Config.Get(ctx, p)
	if err != nil || config.AppIDURL == "" {
		return nil, err
	}
	session, err := Session.Get(ctx, p)
	if err != nil {
		return nil, err
	}
	instance, err := appid.New(config, session)
	if err != nil {
		return nil, err
	}
	return instance.Catalog(ctx)
})

// RequireAppID is AppID for a caller that cannot do without.
func RequireAppID(ctx context.Context, op *resources.Op) (*appid.Catalog, error) {
	catalog, err := AppID.Get(ctx, op.Platform)
	if err == nil && catalog == nil {
		return nil, errNoAppID
	}
	return catalog, err
}
