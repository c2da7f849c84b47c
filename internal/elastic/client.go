package elastic

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/elastic/go-elasticsearch/v8/esapi"
)

// Client is a connection to one cluster.
type Client struct{ transport esapi.Transport }

// The server's definite answers about an index.
var (
	ErrNotFound = errors.New("the index does not exist")
	ErrExists   = errors.New("the index already exists")
)

var errDenied = errors.New("permission denied")

// do sends a request and decodes its reply. privilege is what the account needs for it.
func do[Reply any](ctx context.Context, c *Client, request esapi.Request, privilege string) (Reply, error) {
	var reply Reply
	response, err := request.Do(ctx, c.transport)
	if err != nil {
		return reply, explainTransport(err)
	}
	defer response.Body.Close()
	if response.IsError() {
		return reply, explainStatus(response.StatusCode, response.Body, privilege)
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return reply, fmt.Errorf("the reply is not Elasticsearch's; check elasticsearch.addresses (%w)", err)
	}
	return reply, nil
}

// change is do for a request that the cluster has to acknowledge.
func (c *Client) change(ctx context.Context, request esapi.Request, privilege string) error {
	reply, err := do[struct{ Acknowledged bool }](ctx, c, request, privilege)
	if err == nil && !reply.Acknowledged {
		return errors.New("the cluster did not acknowledge the change in time, though it may still take effect; check the cluster's health, and apply again")
	}
	return err
}

func explainTransport(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case untrusted:
		return fmt.Errorf("the server's certificate is not trusted; give its CA in elasticsearch.tls_ca or tls_ca_file, and use a host name that it lists (%w)", err)
	case notTLS:
		return fmt.Errorf("the port does not speak TLS; use the server's TLS port, or http:// in elasticsearch.addresses (%w)", err)
	}
	return fmt.Errorf("no answer from Elasticsearch; check the host, port and scheme in elasticsearch.addresses, and that it is running (%w)", err)
}

func explainStatus(status int, body io.Reader, privilege string) error {
	var reply struct {
		Error struct{ Type, Reason string }
	}
	// Any other body is a proxy's, and is left out: it may echo the request's credentials.
	_ = json.NewDecoder(body).Decode(&reply)
	cause := reply.Error
	switch {
	case cause.Type == "index_not_found_exception":
		return ErrNotFound
	case cause.Type == "resource_already_exists_exception":
		return ErrExists
	case status == http.StatusUnauthorized:
		return errors.New("the server refused the sign-in; check elasticsearch.username and password, or api_key")
	case status == http.StatusForbidden && cause.Type != "cluster_block_exception":
		return fmt.Errorf("%w; the account needs the privilege %s (%s)", errDenied, privilege, cmp.Or(cause.Reason, http.StatusText(status)))
	case cause.Type == "":
		return fmt.Errorf("the server answered %d %s; check elasticsearch.addresses", status, http.StatusText(status))
	}
	return fmt.Errorf("%s: %s", cause.Type, cause.Reason)
}
