# { stream_id = "acme/clinic-1.claims", tenant = "acme", data_integrator = "clinic-1", qualifier = "claims", suffix = "in" }
output "claims_parts" {
  value = provider::sluice::parse_topic_name("ingest.acme.clinic-1.claims.in")
}
