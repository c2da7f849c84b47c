// Package appid keeps tenants' scopes and OAuth clients in IBM App ID, through its management API.
package appid

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/IBM/go-sdk-core/v5/core"
	"golang.org/x/time/rate"

	"sluice.local/terraform-provider-sluice/internal/coalesce"
	"sluice.local/terraform-provider-sluice/internal/ibm"
)

// App ID blocks a caller for 30 s once it passes 50 requests in a second.
const (
	requestsPerSecond = 30
	requestBurst      = 15
	scopesTimeout     = 3 * time.Minute
)

// Instance is an App ID instance, with the base application that holds the scopes.
type Instance struct {
	// Application is the base application's client id, and the audience of the tokens.
	Application string

	service *core.BaseService
	pace    *rate.Limiter
	// The scopes can only be replaced as a whole, so their changes take turns.
	scopeChanges *coalesce.Queue[scopeChange, struct{}]
	registering  sync.Mutex
}

// New returns the instance that the settings name. It makes no request.
func New(config ibm.Config, session *ibm.Session) (*Instance, error) {
	service, err := core.NewBaseService(&core.ServiceOptions{URL: config.AppIDURL, Authenticator: session})
	if err != nil {
		return nil, err
	}
	service.Client = session.HTTP
	in := &Instance{Application: config.AppIDApplication, service: service, pace: rate.NewLimiter(requestsPerSecond, requestBurst)}
	in.scopeChanges = coalesce.New(scopesTimeout, in.changeScopes)
	return in, nil
}

// endpoint is a path, in which {id} stands for id.
type endpoint struct{ path, id string }

// nothing is the body of a request or a reply that has none to speak of.
type nothing struct{}

func send[Out, In any](ctx context.Context, in *Instance, action, method string, to endpoint, body *In) (out Out, err error) {
	builder := core.NewRequestBuilder(method).WithContext(ctx).AddHeader("Accept", "application/json")
	var parameters map[string]string
	if to.id != "" {
		parameters = map[string]string{"id": to.id}
	}
	if _, err := builder.ResolveRequestURL(in.service.GetServiceURL(), to.path, parameters); err != nil {
		return out, err
	}
	if body != nil {
		if _, err := builder.AddHeader("Content-Type", "application/json").SetBodyContentJSON(body); err != nil {
			return out, err
		}
	}
	request, err := builder.Build()
	if err != nil {
		return out, err
	}
	if err := in.pace.Wait(ctx); err != nil {
		return out, err
	}
	var into any = &out
	if _, ignored := into.(*nothing); ignored {
		into = nil // such a reply need not be JSON
	}
	response, err := in.service.Request(request, into)
	return out, ibm.Failure(action+" in App ID", response, err)
}

func get[Out any](ctx context.Context, in *Instance, what string, from endpoint) (Out, error) {
	return send[Out, nothing](ctx, in, "reading "+what, http.MethodGet, from, nil)
}

func put[In any](ctx context.Context, in *Instance, what string, to endpoint, body In) error {
	_, err := send[nothing](ctx, in, "writing "+what, http.MethodPut, to, &body)
	return err
}

func remove(ctx context.Context, in *Instance, what string, at endpoint) error {
	_, err := send[nothing, nothing](ctx, in, "deleting "+what, http.MethodDelete, at, nil)
	return ibm.UnlessGone(err)
}

// create posts once. Whether or not a reply comes, it then waits until shows finds the object.
func create[In any](ctx context.Context, in *Instance, what, path string, body In, shows func() (bool, error)) error {
	_, createErr := send[nothing](ibm.Once(ctx), in, "creating "+what, http.MethodPost, endpoint{path: path}, &body)
	if createErr != nil && !ibm.MayHaveWorked(createErr) {
		return createErr
	}
	if err := ibm.Await(ctx, what, shows); err != nil {
		return errors.Join(createErr, err)
	}
	return nil
}
