terraform {
  required_providers {
    sluice = { source = "sluice.local/sluice/sluice" }
  }
}
