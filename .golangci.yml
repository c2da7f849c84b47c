version: "2"

run:
  build-tags: [acceptance]
  allow-serial-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [sluice.local/]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forcetypeassert
    - misspell
    - nilerr
    - unconvert
    - usetesting
  exclusions:
    presets: [std-error-handling]
  settings:
    # Imports point one way: provider → resources → internal, and gateway → internal.
    depguard:
      rules:
        everywhere:
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-sdk
              desc: use terraform-plugin-framework and terraform-plugin-testing
        internal:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - pkg: sluice.local/terraform-provider-sluice/provider
              desc: internal does not import its callers
            - pkg: sluice.local/terraform-provider-sluice/resources
              desc: internal does not import its callers
            - pkg: sluice.local/terraform-provider-sluice/gateway
              desc: internal does not import its callers
        domain:
          files: ["${base-path}/internal/**", "!$test", "!${base-path}/internal/testbed/**", "!${base-path}/internal/bench/**"]
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-framework
              desc: the domain has no Terraform types; map them in resources
        resources:
          files: ["${base-path}/resources/**", "!$test"]
          deny:
            - pkg: sluice.local/terraform-provider-sluice/provider
              desc: provider imports resources, not the reverse
            - pkg: sluice.local/terraform-provider-sluice/gateway
              desc: share code with the gateway through internal
        gateway:
          files: ["${base-path}/gateway/**", "!$test"]
          deny:
            - pkg: github.com/hashicorp/terraform
              desc: the gateway links no Terraform code
            - pkg: sluice.local/terraform-provider-sluice/provider
              desc: the gateway links no Terraform code
            - pkg: sluice.local/terraform-provider-sluice/resources
              desc: the gateway links no Terraform code
            - pkg: github.com/IBM/
              desc: the gateway links no IBM code
