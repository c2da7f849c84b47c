# { partitions = 10, retention_bytes = 1073741824 }, since Kafka counts retention by partition.
output "size" {
  value = provider::sluice::stream_size(10)
}
