# Creates ingest.acme.clinic-1.claims.in and .notification.
resource "sluice_stream" "claims" {
  tenant          = "acme"
  data_integrator = "clinic-1"
  qualifier       = "claims"
  partitions      = 3
  retention_ms    = 259200000
}

# Sized from its load, and with the topics .out and .invalid too.
resource "sluice_stream" "lab" {
  tenant             = "acme"
  data_integrator    = "lab"
  peak_load_gb       = 10
  retention_ms       = 604800000
  replication_factor = 3
  validation         = true

  config = {
    "min.insync.replicas" = "2"
  }
}
