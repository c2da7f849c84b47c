# "ingest.acme.clinic-1.claims.in". Pass "" for a stream without a qualifier.
output "claims_topic" {
  value = provider::sluice::topic_name("acme", "clinic-1", "claims", "in")
}
