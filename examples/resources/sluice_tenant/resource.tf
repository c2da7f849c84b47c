# With Elasticsearch configured, this creates the index acme-batches.
resource "sluice_tenant" "acme" {
  name     = "acme"
  shards   = 1
  replicas = 2
}
