// Package sample invents technicians' days from a seed and writes them as the
// files that a real fleet produces, for the demo, tests and benchmarks.
//
// Routes lie around a city in the given zone: UTC, America/New_York, Chicago,
// Denver or Los_Angeles, Europe/Berlin or London, or Australia/Sydney. Any other
// zone gets the routes of UTC, with its own clock.
package sample

import (
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"crumbs/model/day"
)

const (
	retentionDays = 30
	thresholdM    = 100
	appVersion    = "0.0.0+sample"
)

// A working day, in seconds. The latest start, all the stops and 4000 steps
// still end within a day that a clock change has cut to 23 hours.
const (
	earliestStart, latestStart = 6 * 3600, 7 * 3600
	shortestStep, longestStep  = 7, 15
	shortestStop, longestStop  = 10 * 60, 30 * 60
	allStops                   = 3 * 3600
)

// Day invents a canonical device document with up to day.MaxPoints points. It
// depends only on its arguments, and fewer points are a prefix of more.
func Day(seed uint64, id day.ID, points int, zone *time.Location) day.Document {
	random := rand.New(rand.NewPCG(seed, xxh3.HashString(id.String())))
	between := func(low, high int64) int64 { return low + random.Int64N(high-low+1) }
	// Most phones give every digit of a coordinate, and some give four decimals.
	rounds := xxh3.HashStringSeed(id.Employee, seed)%5 == 0

	van := newVan(random, zone)
	start := id.Date.Start(zone) + between(earliestStart, latestStart)
	second, stopsLeft := start, int64(allStops)
	trail := make([]day.Point, min(points, day.MaxPoints))
	for i := range trail {
		at := van.fix(2)
		if rounds {
			at = position{math.Round(at.lat*1e4) / 1e4, math.Round(at.lon*1e4) / 1e4}
		}
		trail[i] = day.Point{Time: second, Lat: at.lat, Lon: at.lon}
		second += between(shortestStep, longestStep)
		if van.drive(van.between(125, 200)) {
			stop := min(between(shortestStop, longestStop), stopsLeft)
			second, stopsLeft = second+stop, stopsLeft-stop
		}
	}

	user := "sample." + strings.Map(loginRune, strings.ToLower(id.Employee))
	created := day.Stamp{DT: start, Ver: appVersion, By: user}
	updated := created
	if len(trail) > 0 {
		updated.DT = trail[len(trail)-1].Time
	}
	return day.Document{
		ID: id, Email: user + "@example.com", Created: created, Updated: updated,
		ThresholdM: thresholdM, ExpiresAt: id.Date.Expiry(retentionDays, zone), Points: trail,
	}
}

func loginRune(r rune) rune {
	if ('a' <= r && r <= 'z') || ('0' <= r && r <= '9') {
		return r
	}
	return '-'
}
