package roster

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/model/staff"
)

const maxRowsNamed = 20

// File is a roster with every column that the database keeps.
type File struct {
	Entries []staff.Entry
	Ignored []string // the headings of the other columns

	ruleColumns []ruleColumn
}

// LoadFile is Load for a roster that is to be stored. Load passes over the further
// columns, so that a fault in them stops no import.
func LoadFile(path string) (*File, error) { return load(path, parseFile) }

// detail is a column that only a stored roster has.
type detail struct {
	name string
	// A loose heading counts only where there is no exact one.
	exact, loose string
	column       []int // one at most
}

// fileReader makes entries of rows. A person may have several rows.
type fileReader struct {
	group, start, end, latitude, longitude, formerIDs detail

	basics  *Roster
	dates   dateOrder
	people  map[string]*staff.Entry // by current id
	order   []*staff.Entry
	idOwner map[string]listing // by day.Fold of any id
}

func parseFile(text string) (*File, error) {
	r := &fileReader{
		group:     detail{name: "group", exact: `group`, loose: `(policy|retention)group|groupname`},
		start:     detail{name: "start date", exact: `startdate`, loose: `(employment)?start(date)?|(hire|joining|entry)date|dateof(hire|joining)|firstday`},
		end:       detail{name: "end date", exact: `enddate`, loose: `(employment)?end(date)?|(termination|leaving|exit)date|dateof(termination|leaving)|lastday`},
		latitude:  detail{name: "home latitude", exact: `homelatitude`, loose: `homelat`},
		longitude: detail{name: "home longitude", exact: `homelongitude`, loose: `home(lon|lng|long)`},
		formerIDs: detail{name: "former ids", exact: `formerids?`, loose: `(former|previous|old)(employee|staff|personnel)?(id|number|no)s?`},
		basics:    newRoster(""), people: map[string]*staff.Entry{}, idOwner: map[string]listing{},
	}
	h, err := readHeader(text)
	if err != nil {
		return nil, err
	}
	if err := r.findColumns(h); err != nil {
		return nil, err
	}
	var rows []record
	err = h.each(func(e record) error {
		rows = append(rows, e)
		r.dates.learn(r.start.in(e), r.end.in(e))
		return nil
	})
	if err = cmp.Or(err, r.addAll(rows)); err != nil {
		return nil, err
	}
	file := &File{Ignored: h.ignored(), ruleColumns: r.ruleColumns(h)}
	for _, person := range r.order {
		file.Entries = append(file.Entries, *person)
	}
	return file, nil
}

// dateHint is the form that a heading may ask for, as in "Start date (YYYY-MM-DD)".
var dateHint = regexp.MustCompile(`\s*[(\[].*[)\]]`)

func (r *fileReader) findColumns(h *header) error {
	for _, d := range []*detail{&r.group, &r.start, &r.end, &r.latitude, &r.longitude, &r.formerIDs} {
		for _, pattern := range []string{d.exact, d.loose} {
			heading := regexp.MustCompile(`^(` + pattern + `)$`)
			for i, cell := range h.cells {
				if heading.MatchString(headingKey(dateHint.ReplaceAllString(cell, ""))) {
					d.column = append(d.column, i)
				}
			}
			if d.column != nil {
				break
			}
		}
		if len(d.column) > 1 {
			return twoColumns(h.row, d.column, d.name)
		}
		h.details = append(h.details, d.column...)
	}
	if len(r.latitude.column) != len(r.longitude.column) {
		return fmt.Errorf(`row %d: a home needs two columns, "home latitude" and "home longitude"`, h.row)
	}
	return nil
}

func (d *detail) in(e record) string { return strings.Join(filled(e.cells, d.column), "") }

func (h *header) ignored() []string {
	headings, used := []string{}, slices.Concat(h.ids, h.zones, h.emails, h.devices, h.details)
	for i, cell := range h.cells {
		if cell != "" && !slices.Contains(used, i) {
			headings = append(headings, strings.ToValidUTF8(cell, "?"))
		}
	}
	return headings
}

// addAll names many bad rows, so that one round of corrections will do.
func (r *fileReader) addAll(rows []record) error {
	if len(rows) == 0 {
		return errNobody
	}
	var faults []error
	for _, e := range rows {
		if err := r.add(e); err != nil {
			faults = append(faults, fmt.Errorf("row %d: %w", e.row, err))
		}
	}
	if more := len(faults) - maxRowsNamed; more > 0 {
		faults = append(faults[:maxRowsNamed], fmt.Errorf("further bad rows: %d", more))
	}
	return errors.Join(faults...)
}

func (r *fileReader) add(e record) error {
	if err := r.basics.add(e); err != nil {
		return err
	}
	person := r.people[e.id]
	if person == nil {
		person = &staff.Entry{ID: e.id, Status: staff.Listed}
		r.people[e.id], r.order = person, append(r.order, person)
	}
	if zone := r.basics.find(e.id).zone; zone != nil {
		person.Zone = zone.String()
	}
	person.Emails, person.Devices = addNew(person.Emails, e.addresses()), addNew(person.Devices, e.devices)
	return cmp.Or(r.addIDs(person, e), r.addGroup(person, e), r.addDates(person, e), r.addHome(person, e))
}

func addNew(names, more []string) []string {
	for _, name := range more {
		if !slices.ContainsFunc(names, func(other string) bool { return staff.MatchKey(other) == staff.MatchKey(name) }) {
			names = append(names, name)
		}
	}
	return names
}

func (r *fileReader) addIDs(person *staff.Entry, e record) error {
	former, err := splitIDs(r.formerIDs.in(e), e.id)
	if err != nil {
		return fmt.Errorf("former ids: %w", err)
	}
	for _, id := range append([]string{e.id}, former...) {
		if err := checkID(id); err != nil {
			return fmt.Errorf("former ids: %w", err)
		}
		if earlier, taken := r.idOwner[day.Fold(id)]; taken && earlier.id != e.id {
			return fmt.Errorf("an id in this row is also that of the employee in row %d; give each id to one person", earlier.row)
		}
		if r.idOwner[day.Fold(id)] = (listing{e.id, e.row}); person.Spelling(id) == "" {
			person.FormerIDs = append(person.FormerIDs, id)
		}
	}
	return nil
}

// setOnce lets a person's further rows repeat a value or leave it out.
func setOnce[T comparable](field *T, value T, name string) error {
	var none T
	if *field != none && value != none && *field != value {
		return fmt.Errorf("the employee has another %s in an earlier row; keep one", name)
	}
	*field = cmp.Or(*field, value)
	return nil
}

func (r *fileReader) addGroup(person *staff.Entry, e record) error {
	group := strings.Join(strings.Fields(r.group.in(e)), " ")
	if group == "" || staff.MatchKey(group) == staff.MatchKey(person.Group) {
		return nil
	}
	return cmp.Or(retention.CheckGroup(group), setOnce(&person.Group, group, r.group.name))
}

func (r *fileReader) addDates(person *staff.Entry, e record) error {
	start, err := r.dates.parse(r.start.in(e))
	if err != nil {
		return fmt.Errorf("the start date %w", err)
	}
	end, err := r.dates.parse(r.end.in(e))
	switch {
	case err != nil:
		return fmt.Errorf("the end date %w", err)
	case end < 0:
		return errors.New("the end date is before 1970; leave it empty for someone who is still employed")
	case end.String() == "1999-12-31" && !strings.Contains(r.end.in(e), "1999"):
		// That is how a spreadsheet shows 9999 with two digits. As an end date, it would remove all of the person's days.
		return errors.New("the end date is ambiguous, as its year could be 1999 or 9999; write it as YYYY-MM-DD")
	}
	if err := cmp.Or(setOnce(&person.Start, max(start, 0), r.start.name), setOnce(&person.End, end, r.end.name)); err != nil {
		return err
	}
	if person.End != 0 && person.End < person.Start {
		return errors.New("the end date is before the start date; for someone who was hired again, leave it empty")
	}
	return nil
}

func (r *fileReader) addHome(person *staff.Entry, e record) error {
	home, err := parseHome(r.latitude.in(e), r.longitude.in(e))
	if err != nil || home == (day.Position{}) {
		return err
	}
	if person.Home == nil {
		person.Home = &home
	}
	return setOnce(person.Home, home, "home")
}
