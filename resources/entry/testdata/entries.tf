resource "sluice_event_source" "it" {
  name      = "claims"
  topic     = "claims"
  direction = "consume"
  format    = "json"
  schema    = jsonencode({ properties = { ssn = { type = "string" }, name = { type = "string" } } })
}

resource "sluice_option" "it" {
  alias        = "research"
  event_source = sluice_event_source.it.name
  state        = "published"
  controls = {
    approval         = true
    schema_filtering = false
    quota            = { megabytes_per_second = 0.1 }
    headers          = ["trace", "content-type"]
    record_key       = { action = "hash", hash = { algorithm = "SHA-512" } }
    redactions = [
      { path = "$.name", replace = "" },
      { path = "$.ssn", hash = { algorithm = "HMAC-SHA-256", key = "research" } },
    ]
  }
}

resource "sluice_application" "it" {
  name    = "analytics"
  contact = "first@example.com"
}

resource "sluice_access_request" "it" {
  application = sluice_application.it.name
  option      = sluice_option.it.alias
  reason      = "A study"
}

resource "sluice_access_decision" "it" {
  request  = sluice_access_request.it.id
  decision = "approved"
}

resource "sluice_subscription" "it" {
  application = sluice_application.it.name
  option      = sluice_option.it.alias
  approval    = sluice_access_decision.it.id
}

resource "sluice_topic_policy" "it" {
  name = "limits"
  configs = {
    "retention.ms"   = { max = 9007199254740993 }
    "cleanup.policy" = { values = ["delete", "compact"], action = "BLOCK" }
    "preallocate"    = { value = false, action = "OVERRIDE" }
  }
  blacklist = { values = ["flush.ms"], action = "INFO" }
}

resource "sluice_request_policy" "it" {
  name  = "rules"
  rules = [{ request = "produce", description = "All acks", rule = "context.produce.acks == -1", action = "reject" }]
}

output "password" {
  value     = sluice_application.it.password
  sensitive = true
}
