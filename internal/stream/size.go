package stream

import (
	"fmt"
	"math"
)

const (
	gigabyte      = 1 << 30
	maxPeakLoadGB = 10_000 // Kafka creates no more partitions in one request
)

// Size is what a stream needs to hold its peak load.
type Size struct {
	Partitions int32
	// RetentionBytes is per partition, as Kafka counts it.
	RetentionBytes int64
}

// SizeFor gives each started gigabyte a partition that retains one gigabyte. So a
// growing load never shortens what a partition keeps.
func SizeFor(peakLoadGB float64) (Size, error) {
	if !(peakLoadGB > 0 && peakLoadGB <= maxPeakLoadGB) {
		return Size{}, fmt.Errorf("a peak load must be more than 0 and at most %d GB, not %v", maxPeakLoadGB, peakLoadGB)
	}
	return Size{Partitions: int32(math.Ceil(peakLoadGB)), RetentionBytes: gigabyte}, nil
}
