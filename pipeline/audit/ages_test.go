package audit_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/reports"
)

// agesOf gives the buckets for those who have a day of each age.
func agesOf(t *testing.T, retentionDays int, byAge map[int][]retention.Person) []reports.AgeBucket {
	t.Helper()
	d := inUse()
	d.Policy.RetentionDays = retentionDays
	for age, who := range byAge {
		d.Table.Dates = append(d.Table.Dates, retention.DateCounts{
			Date: *on("2026-03-01") - day.Date(age), Days: int64(len(who)), People: who[:min(len(who), retention.MinPeople)],
		})
	}
	return d.report(t, "", "").Now.Ages
}

func TestEveryAgeBucketCoversFivePeople(t *testing.T) {
	person := rapid.Map(rapid.ByteRange(0, 8), func(b byte) retention.Person { return retention.Person{b} })
	rapid.Check(t, func(rt *rapid.T) {
		byAge := rapid.MapOf(rapid.IntRange(-2, 70), rapid.SliceOfNDistinct(person, 1, 7, rapid.ID)).Draw(rt, "fleet")
		buckets := agesOf(t, rapid.IntRange(1, 60).Draw(rt, "retention"), byAge)
		within := func(b reports.AgeBucket) (days int64, distinct int) {
			seen := map[retention.Person]bool{}
			for age, who := range byAge {
				if max(age, 0) >= b.From && (b.Under == 0 || age < b.Under) {
					days += int64(len(who))
					for _, p := range who {
						seen[p] = true
					}
				}
			}
			return days, len(seen)
		}
		left, fleetSize := within(reports.AgeBucket{})
		for _, bucket := range buckets {
			if days, distinct := within(bucket); days != bucket.Days || distinct < retention.MinPeople {
				rt.Fatalf("%+v has %d days of %d people", bucket, days, distinct)
			}
			left -= bucket.Days
		}
		if fleetSize >= retention.MinPeople && left != 0 {
			rt.Fatalf("subtracting %+v from the total leaves %d days", buckets, left)
		}
	})
}

func TestBucketEdgesDoNotFollowALonePersonsDay(t *testing.T) {
	for name, c := range map[string]struct {
		others map[int][]retention.Person
		ages   []int
		want   []reports.AgeBucket
	}{
		"held long past the line": {
			map[int][]retention.Person{1: people(0, 5), 27: people(0, 5)}, []int{30, 31, 400, 4000},
			[]reports.AgeBucket{{From: 0, Under: 5, Days: 5}, {From: 5, Days: 6}},
		},
		"the oldest before the line": {
			map[int][]retention.Person{1: people(0, 5)}, []int{5, 12, 29},
			[]reports.AgeBucket{{From: 0, Under: 30, Days: 6}},
		},
		"the fifth of a bucket": {
			map[int][]retention.Person{1: people(0, 4), 12: people(0, 5)}, []int{5, 6, 7, 8, 9},
			[]reports.AgeBucket{{From: 0, Under: 10, Days: 5}, {From: 10, Under: 15, Days: 5}},
		},
	} {
		for _, age := range c.ages {
			c.others[age] = people(99, 1)
			if got := agesOf(t, 30, c.others); !slices.Equal(got, c.want) {
				t.Errorf("%s, at age %d: got %+v, want %+v", name, age, got, c.want)
			}
			delete(c.others, age)
		}
	}
}
