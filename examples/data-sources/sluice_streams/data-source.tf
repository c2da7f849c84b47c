data "sluice_streams" "acme" {
  tenant = "acme"
}

output "acme_streams" {
  value = data.sluice_streams.acme.ids
}
