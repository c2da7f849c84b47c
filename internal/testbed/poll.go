package testbed

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

const (
	pollTimeout  = 3 * time.Minute
	pollInterval = 50 * time.Millisecond
	probeTimeout = 5 * time.Second
)

// poll repeats probe until it succeeds.
func poll(ctx context.Context, probe func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	for {
		attempt, cancelAttempt := context.WithTimeout(ctx, probeTimeout)
		err := probe(attempt)
		cancelAttempt()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w (last attempt: %w)", context.Cause(ctx), err)
		case <-time.After(pollInterval):
		}
	}
}

// probeHTTP succeeds if url answers 200. An empty account is not sent.
func probeHTTP(ctx context.Context, url string, account Account) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Close = true
	if account != (Account{}) {
		request.SetBasicAuth(account.Username, account.Password)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return nil
}
