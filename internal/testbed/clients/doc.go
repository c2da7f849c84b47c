// Package clients runs other people's Kafka clients through the gateway, on real
// brokers. It holds only tests and their drivers; docs/clients.md has the results.
//
// A driver (see package driver) makes a client do simple jobs and reports what
// it saw. A scenario combines jobs, and judges them by what the broker stores.
// To add a client, write a driver and list it in the catalog.
package clients
