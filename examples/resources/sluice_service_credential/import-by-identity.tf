import {
  to       = sluice_service_credential.clinic
  identity = { id = "clinic-1" }
}
