package coalesce_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"sluice.local/terraform-provider-sluice/internal/coalesce"
)

func TestCallsThatArriveDuringARoundShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		queue := coalesce.New(time.Minute, func(ctx context.Context, inputs []int) ([]int, error) {
			sizes = append(sizes, len(inputs))
			time.Sleep(time.Second)
			return inputs, ctx.Err()
		})

		// The first caller gives up, which must not fail the rounds that it has started.
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := queue.Do(impatient, 0); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the first caller got %v", err)
		}
		for n := range 5 {
			go func() {
				if got, err := queue.Do(t.Context(), n); got != n || err != nil {
					t.Errorf("%d got %d, %v", n, got, err)
				}
			}()
		}
		time.Sleep(time.Minute)
		if synctest.Wait(); !slices.Equal(sizes, []int{1, 5}) {
			t.Errorf("the rounds had %v callers", sizes)
		}
	})
}
