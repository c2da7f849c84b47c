package topic

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"sluice.local/terraform-provider-sluice/internal/topicconfig"
)

// The settings that decide which records a topic keeps.
const (
	cleanupPolicy      = "cleanup.policy"
	retentionMs        = "retention.ms"
	retentionBytes     = "retention.bytes"
	tombstoneRetention = "delete.retention.ms"
	compactionLag      = "min.compaction.lag.ms"
	remoteStorage      = "remote.storage.enable"
)

var retentionKeys = []string{cleanupPolicy, retentionMs, retentionBytes, tombstoneRetention, compactionLag, remoteStorage}

// retention is a topic's effective settings.
type retention map[string]string

func (r retention) cleansBy(policy string) bool {
	return slices.Contains(topicconfig.Items(r[cleanupPolicy]), policy)
}

func (r retention) tiered() bool { return topicconfig.Same(remoteStorage, r[remoteStorage], "true") }

// limit returns a setting's number, or the largest one if it sets no limit.
func (r retention) limit(key string) int64 {
	canonical, _ := topicconfig.Canonical(key, r[key])
	n, err := strconv.ParseInt(canonical, 10, 64)
	if err != nil || topicconfig.Unlimited(key, n) {
		return math.MaxInt64
	}
	return n
}

// tightened returns the keys under which next may keep fewer records than now.
func tightened(now, next retention) []string {
	shorter := func(key string) bool { return next.limit(key) < now.limit(key) }
	starts := func(policy string) bool { return next.cleansBy(policy) && !now.cleansBy(policy) }
	tighter := map[string]bool{
		cleanupPolicy:      starts("delete") || starts("compact"),
		retentionMs:        next.cleansBy("delete") && shorter(retentionMs),
		retentionBytes:     next.cleansBy("delete") && shorter(retentionBytes),
		tombstoneRetention: next.cleansBy("compact") && shorter(tombstoneRetention),
		compactionLag:      next.cleansBy("compact") && shorter(compactionLag),
		remoteStorage:      now.tiered() && !next.tiered(),
	}
	return slices.DeleteFunc(slices.Clone(retentionKeys), func(key string) bool { return !tighter[key] })
}

// retentionAfter returns the settings that an alteration leads to.
func (a *Admin) retentionAfter(change Alteration) (retention, error) {
	next := retention(maps.Clone(change.Topic.Effective))
	maps.Copy(next, change.Set)
	for _, key := range change.Reset {
		if !slices.Contains(retentionKeys, key) {
			continue
		}
		defaults, err := a.defaults()
		if err != nil {
			return nil, fmt.Errorf("%s would return to its default: %w", key, err)
		}
		var known bool
		if next[key], known = defaults.Configs[key]; !known {
			return nil, fmt.Errorf("%s would return to a default that the broker does not state", key)
		}
	}
	return next, nil
}

func (a *Admin) checkExpiry(ctx context.Context, changes []Alteration) error {
	var refusals []error
	for _, change := range changes {
		loss, err := a.lossFrom(ctx, change)
		if err != nil {
			refusals = append(refusals, fmt.Errorf("cannot tell whether the new settings of topic %q would erase records: %w", change.name(), err))
		} else if loss != "" {
			refusals = append(refusals, errors.New(loss))
		}
	}
	if len(refusals) > 0 {
		return &ExpiryError{errors.Join(refusals...)}
	}
	return nil
}

// lossFrom describes the records that an alteration would erase, if there are any.
func (a *Admin) lossFrom(ctx context.Context, change Alteration) (string, error) {
	t := change.Topic
	next, unknowable := a.retentionAfter(change)
	keys := tightened(t.Effective, next)
	if unknowable == nil && len(keys) == 0 {
		return "", nil
	}
	held, err := a.countRecords(ctx, t)
	if err != nil || held.total() == 0 {
		return "", err
	}
	if unknowable != nil {
		return "", unknowable
	}
	for _, key := range keys {
		victims := "some of them"
		switch {
		case key == retentionMs:
			victims, err = a.olderThan(ctx, t, held, next.limit(key))
		case key == retentionBytes && !retention(t.Effective).tiered(): // a broker measures only its own disks
			victims, err = a.largerThan(ctx, t, held, next.limit(key))
		}
		if err != nil {
			return "", err
		}
		if victims != "" {
			return fmt.Sprintf("topic %q holds %s, and changing %s from %s to %s would erase %s", t.Name, held, key, t.Effective[key], next[key], victims), nil
		}
	}
	return "", nil
}

// olderThan looks at each partition's first record, since Kafka erases from the front only.
func (a *Admin) olderThan(ctx context.Context, t *Topic, held recordCounts, limitMillis int64) (string, error) {
	first, err := a.positions(ctx, t, firstRecord)
	if err != nil {
		return "", err
	}
	for i, count := range held {
		switch stamp := first[i].timestampMillis; {
		case count == 0:
		case stamp < 0:
			return "", fmt.Errorf("the records of partition %d have no timestamp", i)
		case time.Now().UnixMilli()-stamp > limitMillis:
			return fmt.Sprintf("the older ones: partition %d goes back to %s", i, time.UnixMilli(stamp).UTC().Format(time.RFC3339)), nil
		}
	}
	return "", nil
}

func (a *Admin) largerThan(ctx context.Context, t *Topic, held recordCounts, limitBytes int64) (string, error) {
	sizes, err := a.sizes(ctx, t)
	if err != nil {
		return "", err
	}
	for i, size := range sizes {
		switch {
		case held[i] == 0:
		case size < 0:
			return "", fmt.Errorf("no broker states the size of partition %d, which needs the permission %s", i, measuring.permission)
		case size > limitBytes:
			return fmt.Sprintf("the older ones: partition %d has %d bytes", i, size), nil
		}
	}
	return "", nil
}
