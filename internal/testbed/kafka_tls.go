package testbed

import (
	"encoding/base64"
	"fmt"
	"time"
)

var (
	saslTLSListener   = listener{"SASLTLS", "SASL_SSL", 3}
	mutualTLSListener = listener{"MUTUALTLS", "SSL", 4}
	oauthListener     = listener{"OAUTH", "SASL_SSL", 5}
)

// KafkaTLS describes the listeners that KafkaOptions.TLS adds. Each list of
// addresses is indexed by broker id.
type KafkaTLS struct {
	SASL   []string // SASL_SSL, with the same accounts as Bootstrap.
	Mutual []string // The certificate's common name is the user name.
	OAuth  []string // SASL_SSL with OAUTHBEARER; see UnsignedToken.

	Authority *Authority // Signed the brokers' certificate, and is trusted by them.
	Admin     KeyPair    // The super user's client certificate.

	server KeyPair
}

func (k *Kafka) newTLS() (*KafkaTLS, error) {
	authority, err := NewAuthority()
	if err != nil {
		return nil, err
	}
	secure := &KafkaTLS{Authority: authority}
	if secure.server, err = authority.Issue("broker"); err != nil {
		return nil, err
	}
	if secure.Admin, err = authority.Issue(k.Admin.Username); err != nil {
		return nil, err
	}
	for _, b := range k.brokers {
		secure.SASL = append(secure.SASL, saslTLSListener.address(b.ports))
		secure.Mutual = append(secure.Mutual, mutualTLSListener.address(b.ports))
		secure.OAuth = append(secure.OAuth, oauthListener.address(b.ports))
	}
	return secure, nil
}

func (t *KafkaTLS) brokerProperties() map[string]string {
	return map[string]string{
		"ssl.keystore.type":              "PEM",
		"ssl.keystore.certificate.chain": t.server.CertificatePEM,
		"ssl.keystore.key":               t.server.KeyPEM,
		"ssl.truststore.type":            "PEM",
		"ssl.truststore.certificates":    t.Authority.CertificatePEM,
		"ssl.principal.mapping.rules":    "RULE:^CN=([^,]+)$/$1/,DEFAULT",

		mutualTLSListener.setting("ssl.client.auth"): "required",

		oauthListener.setting("sasl.enabled.mechanisms"): "OAUTHBEARER",
		oauthListener.setting("oauthbearer.sasl.jaas.config"): "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule" +
			` required unsecuredLoginStringClaim_sub="broker";`,
	}
}

// UnsignedToken returns a JWT that the OAuth listener accepts for that user
// name. The listener checks its expiry, but no signature.
func UnsignedToken(subject string, expiry time.Time) string {
	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"sub":%q,"exp":%d}`, subject, expiry.Unix())
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(claims) + "."
}
