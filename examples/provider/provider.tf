terraform {
  required_providers {
    sluice = { source = "sluice.local/sluice/sluice" }
  }
}

# Whatever is left out here comes from a SLUICE_* variable. Keep the secrets there:
# SLUICE_KAFKA_SASL_PASSWORD and SLUICE_ELASTICSEARCH_API_KEY.
provider "sluice" {
  owner = "platform"

  kafka = {
    bootstrap_servers = ["kafka-1.example.com:9093", "kafka-2.example.com:9093"]
    tls_ca_file       = "${path.root}/ca.pem"
    sasl_mechanism    = "SCRAM-SHA-512"
    sasl_username     = "terraform"
  }

  # Optional. Without it, tenants have no index.
  elasticsearch = {
    addresses = ["https://search.example.com:9200"]
  }
}
