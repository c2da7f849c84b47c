data "sluice_topics" "audit" {
  prefix = "audit."
}

output "audit_partitions" {
  value = { for name, topic in data.sluice_topics.audit.topics : name => topic.partitions }
}
