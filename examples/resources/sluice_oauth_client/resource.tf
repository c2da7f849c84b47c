resource "sluice_oauth_client" "clinic" {
  name    = "clinic-1"
  role    = "data_integrator"
  tenants = [sluice_tenant.acme.name]
}
