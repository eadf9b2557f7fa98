// Package roster reads the list of employees, with their emails, devices and
// time zones, and decides whose a GPX track is.
package roster

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crumbs/model/day"
	"crumbs/model/staff"
	"crumbs/model/zones"
)

const (
	maxBytes     = 32 << 20 // room for some 200,000 employees
	maxLineBytes = 64 << 10
)

// Roster is safe for concurrent use. A nil Roster knows nobody.
type Roster struct {
	employees       map[string]*employee // by day.Fold of the id
	emails, devices map[string]listing   // by staff.MatchKey
	digest          []byte
	text            string
}

type employee struct {
	id           string
	zone         *time.Location
	row, zoneRow int
}

// listing says who has an email or a device, and which row says so.
type listing struct {
	id  string
	row int
}

// Load reads a CSV or .xlsx file. Its errors name the row and the cause, and quote no cell.
func Load(path string) (*Roster, error) { return load(path, Parse) }

func load[T any](path string, parse func(text string) (*T, error)) (parsed *T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("roster: %w", err)
	}
	defer file.Close()
	text, err := readText(file)
	if err == nil {
		parsed, err = parse(text)
	}
	if err != nil {
		return nil, fmt.Errorf("roster %s: %w", path, err)
	}
	return parsed, nil
}

var errTooLarge = fmt.Errorf("the file is larger than a roster may be (%d MiB as text); keep only the columns that crumbs reads", maxBytes>>20)

func readText(src io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(src, textunicode.BOMOverride(transform.Nop)), maxBytes+1))
	text := string(content)
	switch {
	case err != nil:
	case len(text) > maxBytes:
		err = errTooLarge
	case strings.HasPrefix(text, "PK\x03\x04"):
		text, err = workbookText(content)
	case strings.HasPrefix(text, "\xd0\xcf\x11\xe0"):
		err = errors.New(`the file is an old .xls workbook, or has a password; save it as .xlsx without one, or as "CSV UTF-8"`)
	}
	return text, err
}

var errNobody = errors.New("no employee is listed below the header")

func newRoster(text string) *Roster {
	return &Roster{employees: map[string]*employee{}, emails: map[string]listing{}, devices: map[string]listing{}, text: text}
}

// Parse reads what Text gave.
func Parse(text string) (*Roster, error) {
	h, err := readHeader(text)
	if err != nil {
		return nil, err
	}
	r := newRoster(text)
	if err := h.each(r.add); err != nil {
		return nil, err
	}
	if len(r.employees) == 0 {
		return nil, errNobody
	}
	r.digest = r.hash()
	return r, nil
}

// mangledNumber is what a spreadsheet makes of an id that it takes for a number.
var mangledNumber = regexp.MustCompile(`^\d[.,]\d+[eE]\+?\d+$|^\d[eE]\+\d+$|^\d+[.,]0{1,2}$`)

var errMangledID = errors.New("a spreadsheet has rewritten the employee id as a number; format the column as text and enter the ids again")

func checkID(id string) error {
	if mangledNumber.MatchString(id) {
		return errMangledID
	}
	return day.CheckEmployee(id)
}

func (r *Roster) add(e record) error {
	for _, cell := range slices.Concat([]string{e.id}, e.emails, e.devices) {
		if !utf8.ValidString(cell) {
			return errors.New(`the text is not UTF-8; save the roster as "CSV UTF-8"`)
		}
	}
	if err := checkID(e.id); err != nil {
		return err
	}
	person := r.find(e.id)
	if person == nil {
		person = &employee{id: e.id, row: e.row}
		r.employees[day.Fold(e.id)] = person
	} else if person.id != e.id {
		return fmt.Errorf("the employee id differs from that in row %d only in letter case; spell it one way", person.row)
	}
	for _, email := range e.addresses() {
		if err := list(r.emails, "email", email, e); err != nil {
			return err
		}
	}
	for _, device := range e.devices {
		if err := list(r.devices, "device", device, e); err != nil {
			return err
		}
	}
	return person.setZone(e)
}

// addresses are the emails in the row's cells, which may have several each.
func (e record) addresses() (emails []string) {
	for _, cell := range e.emails {
		for _, email := range strings.FieldsFunc(cell, separatesEmails) {
			if strings.Contains(email, "@") {
				emails = append(emails, strings.TrimPrefix(email, "mailto:"))
			}
		}
	}
	return emails
}

func separatesEmails(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(",;<>", c) }

func list(listings map[string]listing, kind, name string, e record) error {
	key := staff.MatchKey(name)
	if earlier, listed := listings[key]; listed && earlier.id != e.id {
		return fmt.Errorf("the %s is already listed for another employee in row %d; list it for one of them", kind, earlier.row)
	}
	listings[key] = listing{e.id, e.row}
	return nil
}

func (p *employee) setZone(e record) error {
	if e.zone == "" {
		return nil
	}
	zone, err := zones.Load(e.zone)
	if err != nil {
		return fmt.Errorf("unknown time zone: %w", err)
	}
	if p.zone != nil && p.zone != zone {
		return fmt.Errorf("the employee has another time zone in row %d; keep one", p.zoneRow)
	}
	p.zone, p.zoneRow = zone, e.row
	return nil
}

func (r *Roster) find(id string) *employee {
	if r == nil {
		return nil
	}
	return r.employees[day.Fold(id)]
}

// Lists reports whether the roster has the id, in any letter case.
func (r *Roster) Lists(employee string) bool { return r.find(employee) != nil }

// Zone gives an employee's time zone, or nil. The id may be in any letter case.
func (r *Roster) Zone(employee string) *time.Location {
	if person := r.find(employee); person != nil {
		return person.zone
	}
	return nil
}

// Text is the file's content as CSV, for a process that cannot see the file.
func (r *Roster) Text() string {
	if r == nil {
		return ""
	}
	return r.text
}

// Digest changes when the roster's meaning does, but not with its layout or order.
func (r *Roster) Digest() []byte {
	if r == nil {
		return nil
	}
	return r.digest
}

func (r *Roster) hash() []byte {
	var facts []string
	for _, person := range r.employees {
		facts = append(facts, fmt.Sprintf("employee %q", person.id))
		if person.zone != nil {
			facts = append(facts, fmt.Sprintf("zone %q %q", person.id, person.zone))
		}
	}
	for kind, listings := range map[string]map[string]listing{"email": r.emails, "device": r.devices} {
		for key, owner := range listings {
			facts = append(facts, fmt.Sprintf("%s %q %q", kind, key, owner.id))
		}
	}
	slices.Sort(facts)
	sum := sha256.Sum256([]byte(strings.Join(facts, "\n")))
	return sum[:]
}
