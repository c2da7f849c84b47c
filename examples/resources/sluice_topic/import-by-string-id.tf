import {
  to = sluice_topic.audit
  id = "audit.events"
}
