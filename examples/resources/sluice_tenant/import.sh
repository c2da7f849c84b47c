terraform import sluice_tenant.acme acme
