import {
  to       = sluice_stream.claims
  identity = { id = "acme/clinic-1.claims" }
}
