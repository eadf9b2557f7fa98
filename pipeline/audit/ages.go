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

// ageBuckets merges neighbouring bands until each bucket covers enough people. The bands'
// edges come from the policy. An edge that came from a stored date would show that someone was
// tracked on that date.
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
		// Too few people are left for a bucket, so they join the last one. Its end shows only whether
		// any of them is past the retention line.
		last := &buckets[len(buckets)-1]
		last.Days += open.Days
		last.Under = retentionDays
		if len(bands[inside]) > 0 {
			last.Under = 0
		}
	}
	return buckets
}
