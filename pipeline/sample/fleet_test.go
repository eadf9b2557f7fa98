package sample

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crumbs/importers"
	"crumbs/importers/cblite"
	"crumbs/importers/gpx"
	"crumbs/importers/jsondoc"
	"crumbs/importers/scratch"
	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/phones"
)

// census reads a fleet with the real importers.
type census struct {
	t          *testing.T
	now        time.Time
	days       map[day.ID]day.Document
	needRepair int
	broken     []string
	tracks     []day.ID
}

func (c *census) Document(_ importers.Place, export *day.Export) error {
	doc, err := day.FromStored(export)
	if err != nil {
		c.needRepair++
		return nil
	}
	if doc.Updated.DT > c.now.Unix() || doc.Points[len(doc.Points)-1].Time > c.now.Unix() {
		c.t.Errorf("%s goes on into the future", doc.ID)
	}
	c.days[doc.ID] = doc
	return nil
}

func (c *census) Fingerprinted(at importers.Place, export *day.Export, _ importers.Fingerprint) error {
	return c.Document(at, export)
}

func (c *census) PassOver(why outcome.Reason)                     { c.t.Errorf("passed over: %s", why) }
func (c *census) Reject(at importers.Place, fault *outcome.Fault) { c.t.Errorf("%v: %v", at, fault) }
func (c *census) WantsID(string) bool                             { return true }

func (c *census) WantsBodies(bodies []importers.Fingerprint) ([]bool, error) {
	return slices.Repeat([]bool{true}, len(bodies)), nil
}

func (c *census) read(fleet Fleet) {
	phones, _ := filepath.Glob(filepath.Join(fleet.Phones, "*.cblite2"))
	for _, phone := range phones {
		err := cblite.Read(c.t.Context(), filepath.Join(phone, cblite.FileName), new(scratch.Space), c)
		if _, isFault := errors.AsType[*outcome.Fault](err); isFault {
			c.broken = append(c.broken, phone)
		} else {
			check(c.t, err)
		}
	}
	check(c.t, jsondoc.Read(c.open(fleet.Export), "", c))
	tracks, _ := filepath.Glob(filepath.Join(fleet.GPX, "*", "*.gpx"))
	for _, track := range tracks {
		var last day.Fix
		_, err := gpx.Read(c.open(track), func(fix *day.Fix) { last = *fix })
		if err != nil || !last.HasTime || last.Time > c.now.Unix() {
			c.t.Errorf("%s: %v, ends at %d", track, err, last.Time)
		}
		date, _ := day.ParseDate(strings.TrimSuffix(filepath.Base(track), ".gpx"))
		c.tracks = append(c.tracks, day.ID{Date: date, Employee: filepath.Base(filepath.Dir(track))})
	}
}

func (c *census) open(path string) *bytes.Reader {
	content, err := os.ReadFile(path)
	check(c.t, err)
	return bytes.NewReader(content)
}

func TestTheFleetHasEverythingThatTheDemoShowsAtAnyHour(t *testing.T) {
	for _, text := range []string{
		"2027-03-15T04:00:01Z", // just after a short day in New York
		"2027-11-07T12:10:00Z", // while the first vans are driving, on a long day
		"2027-12-31T23:59:59Z",
	} {
		now, err := time.Parse(time.RFC3339, text)
		check(t, err)
		soon := now.Add(3 * time.Second)
		fleet, err := WriteFleet(t.TempDir(), now, soon)
		check(t, err)
		c := census{t: t, now: now, days: map[day.ID]day.Document{}}
		c.read(fleet)

		var capped, expired, expiring, merged int
		employees := map[string]bool{}
		for id, doc := range c.days {
			employees[id.Employee] = true
			switch {
			case len(doc.Points) == day.MaxPoints && id.Employee == fleet.Employee:
				capped++
			case doc.ExpiresAt <= now.Unix():
				expired++
			case doc.ExpiresAt == soon.Unix():
				expiring++
			}
		}
		for _, id := range c.tracks {
			employees[id.Employee] = true
			if _, both := c.days[id]; both && id.Employee == fleet.Employee {
				merged++
			}
		}
		got := []int{len(employees), capped, expired, expiring, fleet.ExpiringSoon, merged, c.needRepair}
		if want := []int{fleet.Technicians, 1, 30, 3, 3, 1, 1}; !slices.Equal(got, want) {
			t.Errorf("at %s: got %v, want %v", text, got, want)
		}
		if !slices.Equal(c.broken, []string{fleet.Broken}) {
			t.Errorf("at %s: broken files are %v", text, c.broken)
		}
	}
}

func (*census) Phone(*phones.Database) {}
