// Command demo runs the quickstart on throwaway servers, for make demo and make playground.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	stay := flag.Bool("stay", false, "keep running, and print commands to try")
	realServers := flag.Bool("real", false, "use Apache Kafka and Elasticsearch, not the embedded Kafka")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	err := run(ctx, *realServers, *stay)
	switch {
	case err != nil && ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "\nInterrupted. Everything has been stopped and removed.")
		os.Exit(130)
	case err != nil:
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, realServers, stay bool) error {
	var s stage
	defer s.clear()
	if err := s.set(ctx, realServers); err != nil {
		return err
	}
	if err := s.tour(ctx); err != nil || !stay {
		return err
	}
	if err := s.invite(ctx); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}
