import {
  to = sluice_oauth_client.clinic
  id = "7f3c2a10-5b1e-4c8d-9a64-0e2d8b7c1f55"
}
