// Package tlsconfig builds TLS configurations from PEM settings.
package tlsconfig

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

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
		var err error
		if config.RootCAs, err = ca.pool(); err != nil {
			return nil, err
		}
	}

	switch {
	case cert == nil && key == nil:
		return config, nil
	case cert == nil || key == nil:
		return nil, fmt.Errorf("mutual TLS needs both %s and %s, or their _file forms", values.Label("tls_cert"), values.Label("tls_key"))
	case bytes.Contains(key.text, []byte("ENCRYPTED PRIVATE KEY")) || bytes.Contains(key.text, []byte("4,ENCRYPTED")):
		return nil, fmt.Errorf("%s is encrypted with a passphrase; decrypt it first: openssl pkey -in encrypted.pem -out key.pem", key.label)
	}
	pair, err := tls.X509KeyPair(cert.text, key.text)
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a certificate and its key: %w", cert.label, key.label, err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

// Server builds a listener's configuration from the same settings. Its CA is that
// of client certificates, which are optional, but must be trusted if they are sent.
func Server(values setting.Values) (*tls.Config, error) {
	config, err := Client(values)
	if err != nil {
		return nil, err
	}
	if config.ClientCAs, config.RootCAs = config.RootCAs, nil; config.ClientCAs != nil {
		config.ClientAuth = tls.VerifyClientCertIfGiven
	}
	return config, nil
}

// pemSetting is PEM text, with the setting that it came from.
type pemSetting struct {
	text  []byte
	label string
}

// readPEM returns the setting called name or its _file twin, or nil if neither is set.
func readPEM(values setting.Values, name string) (*pemSetting, error) {
	fileSetting := name + "_file"
	text, path := values.Text(name), values.Text(fileSetting)
	useFile := path != ""
	if text != "" && useFile {
		if values.Explicit(name) == values.Explicit(fileSetting) {
			return nil, fmt.Errorf("set only one of %s and %s", values.Label(name), values.Label(fileSetting))
		}
		useFile = values.Explicit(fileSetting)
	}

	switch {
	case useFile:
		content, err := os.ReadFile(path)
		if pathErr, failed := errors.AsType[*fs.PathError](err); failed {
			// The path is left out: it may be a key pasted into the wrong setting.
			return nil, fmt.Errorf("cannot read %s: %w", values.Label(fileSetting), pathErr.Err)
		}
		return newPEM(string(content), values.Label(fileSetting), "convert DER, JKS or PKCS #12 to PEM, and save it as UTF-8")
	case text != "":
		return newPEM(text, values.Label(name), "a path belongs in "+fileSetting)
	}
	return nil, nil
}

// indent is what editors and heredocs put before a line, and encoding/pem does not skip.
var indent = regexp.MustCompile(`(?m)^[ \t\x{feff}]+`)

func newPEM(text, label, hint string) (*pemSetting, error) {
	p := &pemSetting{text: []byte(indent.ReplaceAllString(text, "")), label: label}
	// encoding/pem passes over a damaged block, which would silently drop a CA or a link of a chain.
	blocks, begun := len(p.blocks()), strings.Count(text, "-----BEGIN")
	switch {
	case begun == 0:
		return nil, fmt.Errorf("%s is not PEM text, which has a line -----BEGIN; %s", label, hint)
	case blocks < begun:
		return nil, fmt.Errorf("%s has a damaged PEM block; check that it is complete, and has real line breaks", label)
	}
	return p, nil
}

func (p *pemSetting) blocks() []*pem.Block {
	var blocks []*pem.Block
	for block, rest := pem.Decode(p.text); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, block)
	}
	return blocks
}

func (p *pemSetting) pool() (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(p.text) {
		return nil, fmt.Errorf("%s holds no readable CERTIFICATE block; give the certificate of the server's CA", p.label)
	}
	return pool, nil
}
