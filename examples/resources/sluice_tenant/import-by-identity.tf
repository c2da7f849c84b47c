import {
  to       = sluice_tenant.acme
  identity = { id = "acme" }
}
