// Package testbed gets and starts the servers and tools that Sluice's tests,
// benchmarks and playground run against. Package acctest adds conveniences
// for tests.
//
// Downloads are kept in [CacheDir]. Servers listen on loopback, on free ports.
// The context given to a Start function bounds only the start: the server runs
// until Stop, which also removes its files. No child outlives this process,
// however it ends.
package testbed
