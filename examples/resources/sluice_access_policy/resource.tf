resource "sluice_access_policy" "clinic" {
  credential      = sluice_service_credential.clinic.id
  data_integrator = ["acme/clinic-1.claims"]
  data_consumer   = ["acme/lab"]

  grants = [
    { resource_type = "topic", pattern = "reference.*", role = "reader" },
    { resource_type = "topic", name = "ingest.acme.clinic-1.claims.invalid", role = "reader" },
  ]
}
