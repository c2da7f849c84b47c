data "sluice_tenants" "all" {}

output "tenants" {
  value = data.sluice_tenants.all.names
}
