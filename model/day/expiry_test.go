package day_test

import (
	"bytes"
	"fmt"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"crumbs/model/day"
	"crumbs/model/zones"
)

type place struct {
	zone     string
	lat, lon float64
}

var places = []place{
	{"Pacific/Honolulu", 21.31, -157.86}, {"Pacific/Kiritimati", 1.87, -157.43}, {"Pacific/Auckland", -36.85, 174.76},
	{"Pacific/Pago_Pago", -14.28, -170.70}, {"America/Chicago", 41.88, -87.63}, {"Europe/Berlin", 52.52, 13.40},
	{"Australia/Lord_Howe", -31.53, 159.07},
	// These skip midnight.
	{"America/Santiago", -33.45, -70.67}, {"America/Havana", 23.11, -82.37}, {"Asia/Beirut", 33.89, 35.50},
}

var retentionDays = rapid.OneOf(rapid.SampledFrom([]int{1, 3, 14, 29, 30, 31, 60, 180}), rapid.IntRange(1, 400))

// input gives its part as an import under a policy would.
type input func(days int) *day.Part

func (p place) noonOf(d day.Date) day.Point {
	return day.Point{Time: d.Start(must(zones.Load(p.zone))) + 12*3600, Lat: p.lat, Lon: p.lon}
}

func drawInput(t *rapid.T, d day.Date) input {
	at := rapid.SampledFrom(places).Draw(t, "place")
	point, phoneZone := at.noonOf(d), must(zones.Load(at.zone))
	var named *time.Location
	if rapid.Bool().Draw(t, "the zone is named") {
		other := rapid.SampledFrom(places).Draw(t, "named")
		named, point.Time = must(zones.Load(other.zone)), other.noonOf(d).Time
	}
	kind := rapid.SampledFrom([]string{"gpx", "phone", "no expiry", "no point", "odd expiry"}).Draw(t, "kind")
	doc := deviceDay(point)
	doc.ID.Date, doc.ExpiresAt = d, d.Expiry(30, phoneZone)
	switch kind {
	case "no point":
		doc.Points = nil
	case "odd expiry":
		doc.ExpiresAt = d.UTC().Unix() + rapid.Int64Range(0, 200*86400).Draw(t, "life")
	}
	text := doc.AppendExport(nil)
	if kind == "no expiry" {
		text = bytes.Replace(text, fmt.Appendf(nil, `"expiresAt":%d,`, doc.ExpiresAt), nil, 1)
	}
	fresh := map[int]day.Part{}
	return func(days int) *day.Part {
		if part, known := fresh[days]; known {
			return &part
		}
		settings := &day.Settings{
			Now: (d + 2).UTC().Unix(), RetentionDays: days, ThresholdM: 100,
			Zones: day.Zones{Of: func(string) *time.Location { return named }, At: zones.At},
		}
		if kind == "gpx" {
			parts, _ := replay(t, settings, point)
			fresh[days] = *parts[0]
		} else {
			fresh[days] = *readJSON(t, settings, text).Part
		}
		return new(fresh[days])
	}
}

func TestExpiryIsTheLeastThatAFreshImportGivesUnderAnyPolicySince(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			d        = date("2026-01-01") + day.Date(rapid.IntRange(0, 365).Draw(t, "date"))
			policies = []int{retentionDays.Draw(t, "days")}
			inputs   = []input{drawInput(t, d)}
			stored   = inputs[0](policies[0])
		)
		importInto := func(in input) *day.Part {
			part := in(policies[len(policies)-1])
			part.Shorten(stored.Basis.Days())
			return day.Merge(stored, part)
		}
		t.Repeat(map[string]func(*rapid.T){
			"policy": func(t *rapid.T) {
				policies = append(policies, retentionDays.Draw(t, "days"))
				stored.Shorten(policies[len(policies)-1])
			},
			"import": func(t *rapid.T) {
				if len(inputs) == 3 {
					t.Skip()
				}
				in := drawInput(t, d)
				inputs, stored = append(inputs, in), importInto(in)
			},
			"": func(t *rapid.T) {
				want := int64(math.MaxInt64)
				for _, in := range inputs {
					for _, days := range policies {
						want = min(want, in(days).ExpiresAt)
					}
					if again := importInto(in); again.ExpiresAt != stored.ExpiresAt || again.Basis != stored.Basis {
						t.Fatalf("a repeated import changed %d %q to %d %q", stored.ExpiresAt, stored.Basis, again.ExpiresAt, again.Basis)
					}
				}
				if stored.ExpiresAt != want {
					t.Fatalf("%q after %v is off by %d s", stored.Basis, policies, stored.ExpiresAt-want)
				}
			},
		})
	})
}

func TestADayWithoutABasisKeepsItsLocalMidnight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at, d := rapid.SampledFrom(places).Draw(t, "place"), date("2026-01-01")+day.Date(rapid.IntRange(0, 365).Draw(t, "date"))
		zone, shortest := must(zones.Load(at.zone)), retentionDays.Draw(t, "stored under")
		expiry := day.Expiry{At: d.Expiry(shortest, zone)}
		for _, days := range rapid.SliceOfN(retentionDays, 1, 4).Draw(t, "policies") {
			expiry, shortest = expiry.Shortened(d, days, new(at.noonOf(d))), min(shortest, days)
			if want := (day.Expiry{At: d.Expiry(shortest, zone)}); expiry != want {
				t.Fatalf("got %v, want %v", expiry, want)
			}
		}
	})
}

func TestADamagedBasisDoesNotKeepADay(t *testing.T) {
	for _, basis := range []day.Basis{"", "x", "30", "30 Nowhere/Land", "30 x@y", "30 1e9,NaN"} {
		if got := (day.Expiry{At: monday.Expiry(30, time.UTC), Basis: basis}).Shortened(monday, 7, nil); got.At != monday.Expiry(7, time.UTC) {
			t.Errorf("%q: expires at %v", basis, time.Unix(got.At, 0).UTC())
		}
	}
}
