package access

import (
	"fmt"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/kafka"
)

// ClientSettings is what a Kafka client needs to sign in. The lines for
// BootstrapServers and Password are left out if those are empty.
type ClientSettings struct {
	BootstrapServers              []string
	TLS                           bool
	Mechanism, Username, Password string
}

// Java returns the settings as a properties file.
func (c ClientSettings) Java() string {
	if c.Password == "" {
		return c.shared()
	}
	module := "org.apache.kafka.common.security.scram.ScramLoginModule"
	if c.Mechanism == kafka.Plain {
		module = "org.apache.kafka.common.security.plain.PlainLoginModule"
	}
	// Only generated passwords come here, and they need no escaping.
	return c.shared() + fmt.Sprintf("sasl.jaas.config=%s required username=%q password=%q;\n", module, c.Username, c.Password)
}

// Librdkafka returns the settings as kcat -F reads them.
func (c ClientSettings) Librdkafka() string {
	text := c.shared() + "sasl.username=" + c.Username + "\n"
	if c.Password != "" {
		text += "sasl.password=" + c.Password + "\n"
	}
	return text
}

func (c ClientSettings) shared() string {
	var text string
	if len(c.BootstrapServers) > 0 {
		text = "bootstrap.servers=" + strings.Join(c.BootstrapServers, ",") + "\n"
	}
	protocol := "SASL_PLAINTEXT"
	if c.TLS {
		protocol = "SASL_SSL"
	}
	return text + "security.protocol=" + protocol + "\nsasl.mechanism=" + c.Mechanism + "\n"
}
