package ibm

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/IBM/go-sdk-core/v5/core"
	"github.com/hashicorp/go-retryablehttp"

	"sluice.local/terraform-provider-sluice/internal/poll"
)

const (
	attemptTimeout = 30 * time.Second
	// settleTimeout is how long a write may take to show in reads.
	settleTimeout = 2 * time.Minute
)

type onceKey struct{}

// Once marks a request that would make a second object if it were repeated.
// It is sent again only after a 429, which says that nothing was done.
func Once(ctx context.Context) context.Context { return context.WithValue(ctx, onceKey{}, true) }

// newHTTPClient keeps trying for longer than the 30 s for which App ID blocks a caller.
func newHTTPClient() *http.Client {
	retrying := retryablehttp.NewClient()
	retrying.Logger, retrying.ErrorHandler, retrying.CheckRetry = nil, retryablehttp.PassthroughErrorHandler, shouldRetry
	retrying.RetryMax, retrying.RetryWaitMin, retrying.RetryWaitMax = 11, 50*time.Millisecond, 10*time.Second
	client := retrying.StandardClient()
	// A redirect would carry a key to wherever it points.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client.CheckRedirect, retrying.HTTPClient.CheckRedirect, retrying.HTTPClient.Timeout = stay, stay, attemptTimeout
	return client
}

func shouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	throttled := err == nil && response.StatusCode == http.StatusTooManyRequests
	// An address that cannot be dialled is most likely a wrong setting, which should be said at once.
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" || !throttled && ctx.Value(onceKey{}) != nil {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}

// Error is a failed call. Status is 0 if no reply came.
type Error struct {
	Action, Message string
	Status          int
}

func (e *Error) Error() string {
	switch e.Status {
	case 0:
		return e.Action + ": " + e.Message
	case http.StatusForbidden:
		return fmt.Sprintf("%s is not permitted to ibm.api_key (403: %s); docs/permissions.md lists the roles that it needs", e.Action, e.Message)
	}
	return fmt.Sprintf("%s: IBM Cloud answered %d: %s", e.Action, e.Status, e.Message)
}

// Failure turns what the SDK returns into an Error, or nil.
func Failure(action string, response *core.DetailedResponse, err error) error {
	if err == nil {
		return nil
	}
	failure := &Error{Action: action, Message: err.Error()}
	if response != nil {
		failure.Status = response.StatusCode
	}
	return failure
}

// HasStatus reports whether err is a reply with one of the statuses.
func HasStatus(err error, statuses ...int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(statuses, failure.Status)
}

// IsNotFound reports whether err is a 404.
func IsNotFound(err error) bool { return HasStatus(err, http.StatusNotFound) }

// UnlessGone is err, or nil for a 404: a deletion has then nothing left to do.
func UnlessGone(err error) error {
	if IsNotFound(err) {
		return nil
	}
	return err
}

// MayHaveWorked reports whether a failed write could have taken effect.
func MayHaveWorked(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && (failure.Status < http.StatusMultipleChoices || failure.Status >= http.StatusInternalServerError)
}

// Await waits until reads show a write, which IBM Cloud does not promise at once. A 404 means "not yet".
func Await(ctx context.Context, what string, shows func() (bool, error)) error {
	waiting, cancel := context.WithTimeoutCause(ctx, settleTimeout, fmt.Errorf("IBM Cloud did not show %s within %v; apply again", what, settleTimeout))
	defer cancel()
	return poll.Until(waiting, func() (bool, error) {
		done, err := shows()
		return done && err == nil, UnlessGone(err)
	})
}
