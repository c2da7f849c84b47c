package signin

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"

	"sluice.local/terraform-provider-sluice/internal/bundle"
)

// CertificateIdentity names a verified certificate's issuer and subject as RFC 2253 does.
func CertificateIdentity(certificate *x509.Certificate) bundle.Identity {
	subject := bundle.Subject{Issuer: distinguishedName(certificate.RawIssuer), Subject: distinguishedName(certificate.RawSubject)}
	return bundle.Identity{Proof: bundle.ByCertificate, Subject: subject}
}

// distinguishedName works from the raw name, since pkix.Name reorders attributes
// and keeps only the last common name. A name that it cannot read is empty, and matches nothing.
func distinguishedName(raw []byte) string {
	var name pkix.RDNSequence
	if _, err := asn1.Unmarshal(raw, &name); err != nil {
		return ""
	}
	return name.String()
}
