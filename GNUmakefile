VERSION      := 0.1.0
LINT_VERSION := v2.15.0

# The same folder as testbed.CacheDir.
USER_CACHE := $(if $(filter Darwin,$(shell uname)),$(HOME)/Library/Caches,$(or $(XDG_CACHE_HOME),$(HOME)/.cache))
CACHE      := $(or $(SLUICE_CACHE_DIR),$(USER_CACHE)/sluice)
LINT_DIR   := $(CACHE)/golangci-lint-$(LINT_VERSION)

# Terraform and OpenTofu both look here without being told to.
MIRROR     ?= $(HOME)/.terraform.d/plugins
PLUGIN_DIR  = $(MIRROR)/sluice.local/sluice/sluice/$(VERSION)/$(shell go env GOOS)_$(shell go env GOARCH)

GATEWAY     := ./gateway/cmd/sluice-gateway
CLIENTS     := ./internal/testbed/clients
# A module of its own, so that the programs do not depend on the clients that they are tested with.
GO_DRIVERS  := $(CLIENTS)/drivers/go
BUILD_FLAGS := -ldflags '-X main.version=$(VERSION)'

.PHONY: bench-provider build install fmt lint vet test-unit test test-clients test-failover demo playground linter demo-binary

build:
	go build $(BUILD_FLAGS) -o bin/ . $(GATEWAY)

install:
	go build $(BUILD_FLAGS) -o "$(PLUGIN_DIR)/terraform-provider-sluice_v$(VERSION)" .
	go install $(BUILD_FLAGS) $(GATEWAY)

fmt: linter
	"$(LINT_DIR)/golangci-lint" fmt
	cd $(GO_DRIVERS) && "$(LINT_DIR)/golangci-lint" fmt

lint: linter
	"$(LINT_DIR)/golangci-lint" run
	cd $(GO_DRIVERS) && "$(LINT_DIR)/golangci-lint" run

vet:
	go vet ./...
	go vet -tags acceptance ./...
	go vet -C $(GO_DRIVERS) ./...

test-unit:
	go test -timeout 2m ./...

# One package at a time, since each starts servers of its own.
test:
	go test -tags acceptance -p 1 -count 1 -timeout 15m ./...

# Every client on every version of Kafka. It rewrites the tables in docs/clients.md.
test-clients:
	go test -tags acceptance -count 1 -timeout 30m $(CLIENTS) -run TestClients -wide -document "$(CURDIR)/docs/clients.md"

test-failover:
	go test -tags acceptance -count 1 -timeout 10m -v $(CLIENTS) -run TestFailover -failover

# PEER is the binary of Mongey/terraform-provider-kafka. ARGS=-h lists the flags.
bench-provider:
	@go build -o "$(CACHE)/bench-provider" ./internal/bench/provider
	@exec "$(CACHE)/bench-provider" $(if $(PEER),-peer "$(PEER)") $(ARGS)

# exec leaves no shell between make's signals and the demo.
demo: demo-binary
	@exec "$(CACHE)/demo"

playground: demo-binary
	@exec "$(CACHE)/demo" -stay $(if $(filter 1,$(REAL)),-real)

demo-binary:
	@go build -o "$(CACHE)/demo" ./internal/testbed/cmd/demo

linter:
	@test -x "$(LINT_DIR)/golangci-lint" || \
		GOBIN="$(LINT_DIR)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
