// Package roster_test tries the stored roster, groups and the rules of collection through the built binary.
package roster_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

const (
	header  = "Employee id,Former ids,Group,Time zone,Start date,End date,Home latitude,Home longitude,Email\n"
	daytime = "Mon-Sun 08:00-18:00"
	hour    = 3600
)

type effect struct {
	PulledIn int64
	Removed  struct{ Points, Days, DaysEmptied, PointsHeld, DaysHeld int64 }
}

func migrated(c *clitest.Crumbs) *clitest.Crumbs {
	c.Expect(0, "migrate")
	return c
}

func load(c *clitest.Crumbs, rows string) effect {
	c.T.Helper()
	return clitest.JSON[effect](c, 0, "roster", "load", c.Write("roster.csv", []byte(header+rows)), "--yes")
}

func setPolicy(c *clitest.Crumbs, args ...string) effect {
	c.T.Helper()
	return clitest.JSON[effect](c, 0, slices.Concat([]string{"policy", "set", "--yes"}, args)...)
}

// at gives a point of so many days ago, at a second of the UTC day.
func at(age, second int, lat float64) day.Point {
	return day.Point{Time: clitest.Ago(age).UTC().Unix() + int64(second), Lat: lat, Lon: 8.6}
}

func document(employee string, age int, points ...day.Point) day.Document {
	doc := clitest.Day(employee, age, 1)
	doc.Points = points
	return doc
}

// storedPoints gives each stored day's seconds, in order.
func storedPoints(c *clitest.Crumbs) map[string][]int64 {
	c.T.Helper()
	all := map[string][]int64{}
	for _, text := range c.SQL(`SELECT doc || jsonb_build_object('id', id) FROM crumbs.tracking`) {
		var doc struct {
			ID         string
			PointCount int
			Last       [3]float64
			Tracking   map[string][2]float64
		}
		if err := json.Unmarshal([]byte(text), &doc); err != nil {
			c.T.Fatal(err)
		}
		for key := range maps.Keys(doc.Tracking) {
			second, _ := strconv.ParseInt(key, 10, 64)
			all[doc.ID] = append(all[doc.ID], second)
		}
		seconds := all[doc.ID]
		if slices.Sort(seconds); len(seconds) == 0 || doc.PointCount != len(seconds) || int64(doc.Last[2]) != seconds[len(seconds)-1] {
			c.T.Fatalf("%s is empty, or its count or last point is wrong", doc.ID)
		}
	}
	return all
}

func wantPoints(c *clitest.Crumbs, want map[string][]day.Point) {
	c.T.Helper()
	seconds := map[string][]int64{}
	for employee, points := range want {
		for _, p := range points {
			id := day.ID{Date: day.DateOf(time.Unix(p.Time, 0), time.UTC), Employee: employee}.String()
			seconds[id] = append(seconds[id], p.Time)
		}
	}
	if got := storedPoints(c); fmt.Sprint(got) != fmt.Sprint(seconds) {
		c.T.Fatalf("stored: %v\nwant:   %v", got, seconds)
	}
}

func rosterIDs(c *clitest.Crumbs) (ids []string) {
	c.T.Helper()
	for _, entry := range clitest.JSON[struct{ Entries []struct{ ID, Status string } }](c, 0, "roster", "show").Entries {
		ids = append(ids, entry.ID+" "+entry.Status)
	}
	return ids
}

func want[T any](t *testing.T, what string, got T, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, want %s", what, got, want)
	}
}
