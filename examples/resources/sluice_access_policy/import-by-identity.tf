import {
  to       = sluice_access_policy.clinic
  identity = { id = "clinic-1" }
}
