package topic

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"sluice.local/terraform-provider-sluice/internal/testbed/property"
)

func TestPlacement(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		live := racks(rapid.MapOfN(rapid.Int32Range(0, 20), rapid.SampledFrom([]string{"", "a", "b", "c"}), 1, 8).Draw(t, "brokers"))
		ids := slices.Sorted(maps.Keys(live))
		partitions := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Partition {
			replicas := rapid.SliceOfNDistinct(rapid.SampledFrom(ids), 1, len(ids), rapid.ID).Draw(t, "replicas")
			return Partition{Replicas: replicas, InSync: slices.Clone(replicas)}
		}), 1, 12).Draw(t, "partitions")
		factor := rapid.IntRange(1, len(ids)).Draw(t, "factor")

		placed, err := place(partitions, factor, live)
		if err != nil {
			t.Fatal(err)
		}
		racksOf := func(ids []int32) int {
			seen := map[string]bool{}
			for _, id := range ids {
				seen[live[id]] = true
			}
			return len(seen)
		}
		for i, after := range placed {
			before := partitions[i].InSync
			small, large := before, after
			bestSpread := min(racksOf(ids), racksOf(before)+factor-len(before))
			if factor < len(before) {
				small, large, bestSpread = after, before, min(factor, racksOf(before))
			}
			switch {
			case !slices.Equal(partitions[i].Replicas, before):
				t.Fatalf("the input changed from %v to %v", before, partitions[i].Replicas)
			case len(after) != factor || len(slices.Compact(slices.Sorted(slices.Values(after)))) != factor:
				t.Fatalf("%v is not %d brokers", after, factor)
			case after[0] != before[0]:
				t.Fatalf("%v to %v changes the preferred leader", before, after)
			case slices.ContainsFunc(small, func(id int32) bool { return !slices.Contains(large, id) }):
				t.Fatalf("%v to %v both adds and drops", before, after)
			case racksOf(after) != bestSpread:
				t.Fatalf("%v to %v covers %d racks, where %d are possible", before, after, racksOf(after), bestSpread)
			}
		}
	})
}

func TestPlacementSpreadsLoad(t *testing.T) {
	partitions := slices.Repeat([]Partition{{Replicas: []int32{0}, InSync: []int32{0}}}, 6)
	placed, err := place(partitions, 2, racks{0: "", 1: "", 2: "", 3: ""})
	load := map[int32]int{}
	for _, replicas := range placed {
		load[replicas[1]]++
	}
	if want := (map[int32]int{1: 2, 2: 2, 3: 2}); err != nil || !maps.Equal(load, want) {
		t.Fatalf("got %v (%v), want %v", load, err, want)
	}
}

func TestPlacementWithABrokerDown(t *testing.T) {
	live := racks{0: "a", 2: "a"}
	placed, err := place([]Partition{{Replicas: []int32{0, 1, 2}, InSync: []int32{0, 2}}}, 2, live)
	if err != nil || !slices.Equal(placed[0], []int32{0, 2}) {
		t.Errorf("got %v (%v), want the replicas that are in sync", placed, err)
	}
	// Keeping the preferred leader would drop the only current copy.
	if _, err = place([]Partition{{Replicas: []int32{1, 0}, InSync: []int32{0}}}, 1, live); err == nil || !strings.Contains(err.Error(), "not in sync") {
		t.Errorf("got %v", err)
	}
	if _, err = place([]Partition{{Replicas: []int32{0}, InSync: []int32{0}}}, 3, live); err == nil || !strings.Contains(err.Error(), "2 are up") {
		t.Errorf("got %v", err)
	}
}
