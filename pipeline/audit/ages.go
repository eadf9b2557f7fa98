package audit

import (
	"sort"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/reports"
)

// The retention period is cut into at most maxBands bands of age, each at least
// minBandDays wide. One more band, with no end, lies past the retention line.
const (
	maxBands    = 6
	minBandDays = 3
)

// ageBuckets merges neighbouring bands until each bucket covers enough people.
// Edges come from the policy, never from a stored date: an edge at the date that
// completes a bucket, or at the oldest one, would say that someone was tracked then.
func ageBuckets(dates []retention.DateCounts, today day.Date, retentionDays int) []reports.AgeBucket {
	inside := min(max(retentionDays/minBandDays, 1), maxBands)
	under := func(band int) int {
		if band == inside {
			return 0
		}
		return (band + 1) * retentionDays / inside
	}
	bands := make([][]retention.DateCounts, inside+1)
	for _, counts := range dates {
		band := sort.Search(inside, func(band int) bool { return int(today-counts.Date) < under(band) })
		bands[band] = append(bands[band], counts)
	}

	buckets := []reports.AgeBucket{}
	var open reports.AgeBucket
	people := map[retention.Person]bool{}
	for band, dates := range bands {
		for _, counts := range dates {
			open.Days += counts.Days
			for _, person := range counts.People {
				people[person] = true
			}
		}
		if len(people) >= retention.MinPeople {
			open.Under = under(band)
			buckets = append(buckets, open)
			open = reports.AgeBucket{From: open.Under}
			clear(people)
		}
	}
	if open.Days > 0 && len(buckets) > 0 {
		// Of the few who are left, the edge tells only on which side of the line they end.
		last := &buckets[len(buckets)-1]
		last.Days += open.Days
		last.Under = retentionDays
		if len(bands[inside]) > 0 {
			last.Under = 0
		}
	}
	return buckets
}
