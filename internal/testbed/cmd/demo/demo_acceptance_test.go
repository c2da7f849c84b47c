//go:build acceptance

package main

import "testing"

// The tour fails unless each of its steps gets the answer that it is there to show.
func TestTheDemoRunsToItsEnd(t *testing.T) {
	if err := run(t.Context(), false, false); err != nil {
		t.Fatal(err)
	}
}
