import {
  to       = sluice_topic.audit
  identity = { id = "audit.events" }
}
