// Package tlsconfig builds a client's TLS configuration from PEM settings.
package tlsconfig

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"sluice.local/terraform-provider-sluice/internal/setting"
)

// Settings are the TLS settings that every connection has.
var Settings = []setting.Setting{
	{Name: "tls_ca", Help: "Certificates to trust instead of the system's, as PEM text."},
	{Name: "tls_ca_file", Help: "Path of a PEM file with the certificates to trust."},
	{Name: "tls_cert", Help: "Client certificate for mutual TLS, as PEM text."},
	{Name: "tls_cert_file", Help: "Path of the client certificate."},
	{Name: "tls_key", Help: "Unencrypted key of the client certificate, as PEM text.", Secret: true},
	{Name: "tls_key_file", Help: "Path of the client certificate's key."},
}

// Client builds the configuration that the settings describe.
func Client(values setting.Values) (*tls.Config, error) {
	ca, caErr := readPEM(values, "tls_ca")
	cert, certErr := readPEM(values, "tls_cert")
	key, keyErr := readPEM(values, "tls_key")
	if err := errors.Join(caErr, certErr, keyErr); err != nil {
		return nil, err
	}

	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca != nil {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, fmt.Errorf("%s holds no PEM certificate; a path belongs in tls_ca_file, and a DER or JKS file must be converted to PEM", values.Label("tls_ca"))
		}
	}

	switch {
	case cert == nil && key == nil:
		return config, nil
	case cert == nil || key == nil:
		return nil, fmt.Errorf("mutual TLS needs both %s and %s", values.Label("tls_cert"), values.Label("tls_key"))
	case bytes.Contains(key, []byte("ENCRYPTED PRIVATE KEY")) || bytes.Contains(key, []byte("4,ENCRYPTED")):
		return nil, fmt.Errorf("%s is encrypted with a passphrase; decrypt it first: openssl pkey -in encrypted.pem -out key.pem", values.Label("tls_key"))
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a PEM certificate and its key: %w", values.Label("tls_cert"), values.Label("tls_key"), err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

// readPEM returns the setting called name or its _file twin, or nil if neither is set.
func readPEM(values setting.Values, name string) ([]byte, error) {
	fileSetting := name + "_file"
	text, path := values.Text(name), values.Text(fileSetting)
	useFile := path != ""
	if text != "" && useFile {
		if values.Explicit(name) == values.Explicit(fileSetting) {
			return nil, fmt.Errorf("set only one of %s and %s", values.Label(name), values.Label(fileSetting))
		}
		useFile = values.Explicit(fileSetting)
	}

	content := []byte(text)
	switch {
	case useFile:
		var err error
		content, err = os.ReadFile(path)
		if pathErr, failed := errors.AsType[*fs.PathError](err); failed {
			// The path is left out: it may be a key pasted into the wrong setting.
			return nil, fmt.Errorf("cannot read %s: %w", values.Label(fileSetting), pathErr.Err)
		}
	case text == "":
		return nil, nil
	}
	return bytes.TrimPrefix(content, []byte("\ufeff")), nil
}
