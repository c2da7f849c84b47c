# A clinic writes claims, and an analytics team reads them without the personal data.
# Connections come from the SLUICE_* variables.

terraform {
  required_providers {
    sluice = { source = "sluice.local/sluice/sluice" }
  }
}

provider "sluice" {}

# The stream, and the one credential that may write to it.

resource "sluice_tenant" "acme" {
  name = "acme"
}

resource "sluice_stream" "claims" {
  tenant          = sluice_tenant.acme.name
  data_integrator = "clinic-1"
  qualifier       = "claims"
  partitions      = 3
  retention_ms    = 259200000 # 3 days
}

resource "sluice_service_credential" "clinic" {
  name = "clinic-1"
}

resource "sluice_access_policy" "clinic" {
  credential      = sluice_service_credential.clinic.id
  data_integrator = [sluice_stream.claims.id]
}

# What others are offered: the same records under another name, filtered and redacted.

resource "sluice_event_source" "claims" {
  name      = "claims"
  topic     = sluice_stream.claims.topics["in"]
  direction = "consume"
  format    = "json"
  schema    = file("${path.module}/claim.schema.json")
}

resource "sluice_option" "claims_research" {
  alias        = "claims.research"
  event_source = sluice_event_source.claims.name
  description  = "Claims without names or social security numbers"
  state        = "published"

  controls = {
    approval         = true
    schema_filtering = true
    quota            = { messages_per_second = 1000 }
    record_key       = { action = "drop" }
    redactions = [
      { path = "$.patient.name", replace = "REDACTED" },
      # Only the gateway holds the key itself, in SLUICE_KEY_RESEARCH.
      { path = "$.patient.ssn", hash = { algorithm = "HMAC-SHA-256", key = "research" } },
    ]
  }
}

# A subscriber asks, the owner decides, and only then does the subscription count.

resource "sluice_application" "analytics" {
  name    = "analytics"
  contact = "analytics@example.com"
}

resource "sluice_access_request" "analytics" {
  application = sluice_application.analytics.name
  option      = sluice_option.claims_research.alias
  reason      = "Compare costs between quarters"
}

resource "sluice_access_decision" "analytics" {
  request  = sluice_access_request.analytics.id
  decision = "approved"
}

resource "sluice_subscription" "analytics" {
  application = sluice_application.analytics.name
  option      = sluice_option.claims_research.alias
  approval    = sluice_access_decision.analytics.id
}

# Guardrails hold for this file at plan, and for every client of the gateway.

resource "sluice_topic_policy" "retention" {
  name  = "retention"
  topic = "ingest\\..*"

  configs = {
    "retention.ms"   = { min = 3600000, max = 604800000 } # an hour to a week
    "segment.ms"     = { min = 300000, action = "OVERRIDE", override_value = 300000 }
    "cleanup.policy" = { values = ["delete"], action = "INFO" }
  }
  blacklist = { values = ["unclean.leader.election.enable"] }
}

resource "sluice_request_policy" "conventions" {
  name = "conventions"

  rules = [
    {
      request     = "create_topics"
      description = "A topic has at most 24 partitions"
      rule        = "context.topic.num_partitions <= 24"
      action      = "reject"
    },
    {
      request     = "create_partitions"
      description = "A topic grows to at most 24 partitions"
      rule        = "context.topic.count <= 24"
      action      = "reject"
    },
    {
      request     = "produce"
      description = "Producers wait for all in-sync replicas"
      rule        = "context.produce.acks == -1"
      action      = "reject"
    },
  ]
}

# The gateway's own account: it reads the bundle and the offered topic, and writes neither.

resource "sluice_service_credential" "gateway" {
  name = "gateway"
}

resource "sluice_access_policy" "gateway" {
  credential = sluice_service_credential.gateway.id
  gateway    = { topics = [sluice_event_source.claims.topic] }
}

output "gateway" {
  sensitive = true
  value = {
    username = sluice_service_credential.gateway.username
    password = sluice_service_credential.gateway.password
  }
}

output "integrator" {
  sensitive = true
  value = {
    username = sluice_service_credential.clinic.username
    password = sluice_service_credential.clinic.password
  }
}

output "subscriber" {
  sensitive = true
  value = {
    username = sluice_application.analytics.username
    password = sluice_application.analytics.password
  }
}
