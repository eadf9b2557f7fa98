package retention_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
	"crumbs/model/zones"
	"crumbs/pipeline/sample"
)

// writeWorld writes a phone's day and a GPX day for each of some awkward zones,
// on dates that a clock change follows. Only a hold lets them in.
func writeWorld(c *clitest.Crumbs) (args []string) {
	var docs []day.Document
	for i, place := range []struct {
		zone, date string
		lat, lon   float64
	}{
		{"Pacific/Honolulu", "2024-03-01", 21.31, -157.86}, {"Pacific/Kiritimati", "2024-03-01", 1.87, -157.43},
		{"Pacific/Auckland", "2024-03-15", -36.85, 174.76}, {"America/Chicago", "2024-02-20", 41.88, -87.63},
		{"America/Santiago", "2024-08-25", -33.45, -70.67},
	} {
		zone, err := zones.Load(place.zone)
		if err != nil {
			c.T.Fatal(err)
		}
		date, _ := day.ParseDate(place.date)
		noon := day.Point{Time: date.Start(zone) + 12*3600, Lat: place.lat, Lon: place.lon}
		doc := sample.Day(1, day.ID{Date: date, Employee: fmt.Sprint("P-", i)}, 1, zone)
		doc.Points, doc.ExpiresAt = []day.Point{noon}, date.Expiry(30, zone)
		docs = append(docs, doc)
		c.WriteGPX(fmt.Sprintf("in/G-%d/day.gpx", i), noon)
	}
	c.WriteJSON("in/phones.jsonl", docs...)
	return []string{"in", "--employee-from-folder"}
}

func TestStoredDaysEndUpAsAFreshImportUnderTheShortestPolicy(t *testing.T) {
	t.Parallel()
	for _, policies := range [][]int{{30, 31, 30}, {30, 60, 14, 30}, {180, 30}} {
		t.Run(fmt.Sprint(policies), func(t *testing.T) {
			t.Parallel()
			importUnder := func(policies ...int) (*clitest.Crumbs, []string) {
				c := clitest.External(t)
				args := writeWorld(c)
				c.Expect(0, "migrate")
				c.Expect(0, "hold", "add", "--everyone", "--case", "C")
				for i, days := range policies {
					if c.Expect(0, "policy", "set", "--retention-days", fmt.Sprint(days), "--yes"); i == 0 {
						c.Import(0, args...)
					}
				}
				return c, args
			}
			fresh, _ := importUnder(slices.Min(policies))
			c, args := importUnder(policies...)
			if got, want := c.Table(), fresh.Table(); len(got) != 10 || !slices.Equal(got, want) {
				t.Errorf("got  %q\nwant %q", got, want)
			}
			if again := c.Import(0, args...); again.Documents.Outcomes["unchanged"] != 10 {
				t.Errorf("the repeated import gave %+v", again.Documents)
			}
			c.Expect(0, "verify")
		})
	}
}

func TestASecondCutDoesNotExcuseTheWaitSinceTheFirst(t *testing.T) {
	t.Parallel()
	c := clitest.ExternalWithClock(t)
	c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 20, 3)), "--timezone", "UTC")
	c.Expect(0, "policy", "set", "--retention-days", "10", "--grace", "30m", "--yes")
	c.Clock.SetOffset(20 * time.Minute)
	c.Expect(0, "policy", "set", "--retention-days", "5", "--yes")
	c.Expect(0, "status")
	c.Clock.SetOffset(40 * time.Minute)
	if status := clitest.JSON[struct{ DaysOverdue int }](c, 4, "status"); status.DaysOverdue != 1 {
		t.Errorf("got %+v", status)
	}
}

func TestPolicySetNeedsADatabaseAndSaysWhatPhonesKeep(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Expect(1, "policy", "set", "--retention-days", "60", "--yes").Says(t, "no crumbs database")
	c.Expect(0, "migrate")
	c.Expect(0, "policy", "set", "--retention-days", "60").Says(t, "keep their own earlier expiry")
}
