package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"

	"sluice.local/terraform-provider-sluice/internal/testbed"
)

// A contestant is a provider that has a resource <type>_topic.
type contestant struct {
	name   string
	source string
	// settings is the body of its provider block.
	settings  string
	usesKafka bool
}

var (
	floor = contestant{name: "floor", source: "sluice.local/bench/floor"}

	sluice = contestant{name: "sluice", source: "sluice.local/sluice/sluice", usesKafka: true, settings: `
  kafka = {
    bootstrap_servers = [var.broker]
    tls               = false
    sasl_mechanism    = "SCRAM-SHA-512"
    sasl_username     = var.username
    sasl_password     = var.password
  }`}

	peer = contestant{name: "peer", source: "sluice.local/bench/kafka", usesKafka: true, settings: `
  bootstrap_servers = [var.broker]
  tls_enabled       = false
  sasl_mechanism    = "scram-sha512"
  sasl_username     = var.username
  sasl_password     = var.password`}
)

func (c contestant) preamble() string {
	return fmt.Sprintf(`terraform {
  required_providers {
    %[1]s = { source = %[2]q }
  }
}

variable "broker" {}
variable "username" {}
variable "password" {}

provider %[1]q {%[3]s
}
`, path.Base(c.source), c.source, c.settings)
}

func (c contestant) configuration(prefix string, topics int, retention string) string {
	return c.preamble() + fmt.Sprintf(`
resource "%s_topic" "bench" {
  count              = %d
  name               = "%s${count.index}"
  partitions         = 1
  replication_factor = 1
  config             = { "retention.ms" = %q }
}
`, path.Base(c.source), topics, prefix, retention)
}

func installPeer(mirror, binary string) error {
	content, err := os.ReadFile(binary)
	if err != nil {
		return fmt.Errorf("the peer's binary: %w", err)
	}
	target := testbed.PluginPath(mirror, peer.source)
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return os.WriteFile(target, content, 0o755)
}
