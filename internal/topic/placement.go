package topic

import (
	"cmp"
	"fmt"
	"slices"
)

// racks has each live broker's rack, which is empty if it states none.
type racks map[int32]string

// place returns each partition's replicas under a new factor. It copies as little
// as it can: a partition only gains or only loses replicas, and keeps its
// preferred leader. Within that, it spreads over racks, and then over brokers.
func place(partitions []Partition, factor int, live racks) ([][]int32, error) {
	load := map[int32]int{}
	for _, p := range partitions {
		for _, id := range p.Replicas {
			load[id]++
		}
	}
	placed := make([][]int32, len(partitions))
	for i, p := range partitions {
		switch {
		case len(p.Replicas) < factor:
			placed[i] = addReplicas(p, factor, live, load)
			if len(placed[i]) < factor {
				return nil, fmt.Errorf("a replication factor of %d needs as many brokers, and %d are up", factor, len(live))
			}
		case len(p.Replicas) > factor:
			placed[i] = dropReplicas(p, factor, live, load)
			if behind := slices.IndexFunc(placed[i], p.lags); behind >= 0 {
				return nil, fmt.Errorf("partition %d would keep its replica on broker %d, which is not in sync; wait until it has caught up", i, placed[i][behind])
			}
		default:
			placed[i] = p.Replicas
		}
	}
	return placed, nil
}

func (p Partition) lags(id int32) bool { return !slices.Contains(p.InSync, id) }

func addReplicas(p Partition, factor int, live racks, load map[int32]int) []int32 {
	var candidates []int32
	for id := range live {
		if !slices.Contains(p.Replicas, id) {
			candidates = append(candidates, id)
		}
	}
	return live.extend(slices.Clone(p.Replicas), candidates, factor, load)
}

func dropReplicas(p Partition, factor int, live racks, load map[int32]int) []int32 {
	followers := p.Replicas[1:]
	for _, id := range followers {
		load[id]--
	}
	kept := live.extend([]int32{p.Replicas[0]}, slices.DeleteFunc(slices.Clone(followers), p.lags), factor, load)
	return live.extend(kept, slices.DeleteFunc(slices.Clone(followers), func(id int32) bool { return !p.lags(id) }), factor, load)
}

// extend moves the best candidates to chosen until there are enough, or none is left.
func (r racks) extend(chosen, candidates []int32, factor int, load map[int32]int) []int32 {
	rackmates := func(id int32) (n int) {
		for _, other := range chosen {
			if rack, up := r[other]; up && rack == r[id] {
				n++
			}
		}
		return n
	}
	for len(chosen) < factor && len(candidates) > 0 {
		best := slices.MinFunc(candidates, func(a, b int32) int {
			return cmp.Or(cmp.Compare(rackmates(a), rackmates(b)), cmp.Compare(load[a], load[b]), cmp.Compare(a, b))
		})
		chosen = append(chosen, best)
		candidates = slices.DeleteFunc(candidates, func(id int32) bool { return id == best })
		load[best]++
	}
	return chosen
}
