package export

import (
	"strings"

	"crumbs/model/day"
)

// fact is a line of what the roster says.
type fact struct{ Label, Value string }

// RosterFacts leaves out the columns that are empty.
func (p *Person) RosterFacts() (facts []fact) {
	add := func(label string, values ...string) {
		if value := strings.Join(values, ", "); value != "" {
			facts = append(facts, fact{label, value})
		}
	}
	addDate := func(label string, date day.Date) {
		if date != 0 {
			add(label, date.UTC().Format(dateLayout))
		}
	}
	entry := p.Roster
	add("Id", entry.ID)
	add("Former ids", entry.IDs()[1:]...)
	add("Email", entry.Emails...)
	add("Devices", entry.Devices...)
	add("Time zone", entry.Zone)
	add("Group", entry.Group)
	addDate("First day", entry.Start)
	addDate("Last day", entry.End)
	if entry.Home != nil {
		add("Home", position(day.Point{Lat: entry.Home.Lat, Lon: entry.Home.Lon}))
	}
	return facts
}
