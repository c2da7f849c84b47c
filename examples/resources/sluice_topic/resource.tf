resource "sluice_topic" "audit" {
  name               = "audit.events"
  partitions         = 6
  replication_factor = 3

  config = {
    "retention.ms"        = "2592000000"
    "min.insync.replicas" = "2"
  }
}
