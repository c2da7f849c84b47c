import {
  to = sluice_service_credential.clinic
  id = "clinic-1"
}
