resource "sluice_service_credential" "clinic" {
  name = "clinic-1"
}

output "clinic_settings" {
  sensitive = true
  value     = sluice_service_credential.clinic.java_properties
}

# This password reaches neither the state nor a saved plan.
variable "billing_password" {
  type      = string
  ephemeral = true
}

resource "sluice_service_credential" "billing" {
  name                = "billing"
  password_wo         = var.billing_password
  password_wo_version = 1
}
