package tlsconfig_test

import (
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice.local/terraform-provider-sluice/internal/setting"
	"sluice.local/terraform-provider-sluice/internal/testbed"
	"sluice.local/terraform-provider-sluice/internal/tlsconfig"
)

var group = setting.Group{Name: "demo", Settings: tlsconfig.Settings}

type settings = map[string]string

func issue(t *testing.T) (ca string, pair testbed.KeyPair) {
	authority, err := testbed.NewAuthority()
	if err == nil {
		pair, err = authority.Issue("client")
	}
	if err != nil {
		t.Fatal(err)
	}
	return authority.CertificatePEM, pair
}

func file(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "given.pem")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPEMAsPeopleSaveIt(t *testing.T) {
	firstCA, _ := issue(t)
	ca, pair := issue(t)
	want := x509.NewCertPool()
	want.AppendCertsFromPEM([]byte(firstCA + ca))

	for name, saved := range map[string]func(string) string{
		"on Windows":    func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"indented":      func(s string) string { return "  " + strings.ReplaceAll(s, "\n", "\n  ") },
		"with comments": func(s string) string { return "Bag Attributes\n  friendlyName: x\n" + s + "\n" },
	} {
		t.Run(name, func(t *testing.T) {
			both := file(t, saved(pair.KeyPEM)+saved(pair.CertificatePEM))
			config, err := tlsconfig.Client(group.Resolve(settings{"tls_ca": saved(firstCA) + saved(ca), "tls_cert_file": both, "tls_key_file": both}))
			if err != nil {
				t.Fatal(err)
			}
			if !config.RootCAs.Equal(want) || config.Certificates[0].Leaf.Subject.CommonName != "client" {
				t.Error("the certificates are not the ones given")
			}
		})
	}
}

func TestAGivenFileWinsOverInheritedText(t *testing.T) {
	ca, _ := issue(t)
	t.Setenv(group.Variable("tls_ca"), "not PEM")
	if config, err := tlsconfig.Client(group.Resolve(settings{"tls_ca_file": file(t, ca)})); err != nil || config.RootCAs == nil {
		t.Errorf("got %v", err)
	}
}

func TestRefusals(t *testing.T) {
	ca, pair := issue(t)
	_, other := issue(t)
	key, _ := pem.Decode([]byte(pair.KeyPEM))
	encrypted := string(pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: key.Bytes}))
	legacy := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: key.Bytes,
		Headers: map[string]string{"Proc-Type": "4,ENCRYPTED", "DEK-Info": "AES-256-CBC,00"}}))
	keyLine := strings.Split(pair.KeyPEM, "\n")[2]

	for name, c := range map[string]struct {
		given settings
		want  string
	}{
		"encrypted PKCS 8":     {settings{"tls_cert": pair.CertificatePEM, "tls_key": encrypted}, "demo.tls_key (SLUICE_DEMO_TLS_KEY) is encrypted with a passphrase"},
		"encrypted legacy PEM": {settings{"tls_cert": pair.CertificatePEM, "tls_key_file": file(t, legacy)}, "(SLUICE_DEMO_TLS_KEY_FILE) is encrypted with a passphrase"},
		"another key":          {settings{"tls_cert": other.CertificatePEM, "tls_key": pair.KeyPEM}, "does not match"},
		"swapped":              {settings{"tls_cert": pair.KeyPEM, "tls_key": pair.CertificatePEM}, "switched"},
		"no key":               {settings{"tls_cert": pair.CertificatePEM}, "needs both"},
		"key as a path":        {settings{"tls_cert": pair.CertificatePEM, "tls_key_file": pair.KeyPEM}, "cannot read demo.tls_key_file"},
		"path as text":         {settings{"tls_ca": "ca.pem"}, "a path belongs in tls_ca_file"},
		"text and file":        {settings{"tls_ca": ca, "tls_ca_file": file(t, ca)}, "only one of"},
		"empty file":           {settings{"tls_ca_file": file(t, "")}, "is not PEM text"},
		"key as CA":            {settings{"tls_ca": pair.KeyPEM}, "no readable CERTIFICATE"},
		"escaped line breaks":  {settings{"tls_ca": strings.ReplaceAll(ca, "\n", `\n`)}, "real line breaks"},
		"second CA cut short":  {settings{"tls_ca": ca + ca[:200]}, "damaged PEM block"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := tlsconfig.Client(group.Resolve(c.given))
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), keyLine) {
				t.Errorf("got %v, want %q and no key", err, c.want)
			}
		})
	}
}
