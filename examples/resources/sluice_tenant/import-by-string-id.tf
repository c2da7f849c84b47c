import {
  to = sluice_tenant.acme
  id = "acme"
}
