import {
  to = sluice_stream.claims
  id = "acme/clinic-1.claims"
}
