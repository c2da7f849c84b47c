import {
  to = sluice_access_policy.clinic
  id = "clinic-1"
}
