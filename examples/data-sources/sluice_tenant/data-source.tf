data "sluice_tenant" "acme" {
  name = "acme"
}

output "acme" {
  value = {
    health    = data.sluice_tenant.acme.health
    documents = data.sluice_tenant.acme.documents
    bytes     = data.sluice_tenant.acme.size_bytes
  }
}
