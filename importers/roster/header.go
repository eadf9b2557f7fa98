package roster

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// maxTitleRows is how many rows may stand above the header.
const maxTitleRows = 100

var errNoHeader = errors.New(`no header row has an "employee id" column; add one, with "email", "device" and "time zone" beside it as needed`)

var separators = []rune{',', ';', '\t', '|'}

// The headings that are understood, after headingKey. Each is matched whole, so
// that a manager's email is not taken for the employee's.
var (
	idHeading        = regexp.MustCompile(`^(employee|emp|staff|personnel|worker|technician|tech)(ids?|number|num|no|nr|code|#)$`)
	looseIDHeading   = regexp.MustCompile(`^(id|employee)$`)
	emailHeading     = regexp.MustCompile(`^(employee|work|business|company|personal|primary|login|author)?e?mails?(address)?\d?$`)
	deviceHeading    = regexp.MustCompile(`^(gps)?(device|tracker)s?(name|id)?\d?$`)
	zoneHeading      = regexp.MustCompile(`^(employee|home|work|iana)?(timezone|tz)(name|id)?$`)
	looseZoneHeading = regexp.MustCompile(`^zone$`)

	remark = regexp.MustCompile(`\((optional|required|iana)\)`)
)

// header says which columns hold what.
type header struct {
	text      string // of the whole file
	separator rune
	row       int
	cells     []string

	ids, zones, emails, devices []int
	details                     []int // the columns that only a stored roster has
}

// findHeader takes the row and the separator that give most known headings.
func findHeader(text string) (*header, error) {
	var best *header
	bestScore := 0
	for _, separator := range separators {
		rows := newRows(text, separator)
		for range maxTitleRows + 1 {
			row, cells, err := rows.next()
			if err != nil {
				break
			}
			h := &header{text: text, separator: separator, row: row, cells: cells}
			if score := h.recognise(); len(h.ids) > 0 && score > bestScore {
				best, bestScore = h, score
			}
		}
	}
	switch {
	case best == nil:
		return nil, errNoHeader
	case len(best.ids) > 1:
		return nil, twoColumns(best.row, best.ids, "employee id")
	case len(best.zones) > 1:
		return nil, twoColumns(best.row, best.zones, "time zone")
	}
	return best, nil
}

func twoColumns(row int, columns []int, meaning string) error {
	return fmt.Errorf("row %d: columns %d and %d could both be the %s; name only one of them %q", row, columns[0]+1, columns[1]+1, meaning, meaning)
}

// recognise finds the columns, and scores the row as a header. A loose heading
// counts only where there is no exact one: "Employee" beside "Employee ID" is a name.
func (h *header) recognise() (score int) {
	keys := make([]string, len(h.cells))
	for i, cell := range h.cells {
		keys[i] = headingKey(cell)
	}
	columns := func(heading *regexp.Regexp) (found []int) {
		for i, key := range keys {
			if heading.MatchString(key) {
				found = append(found, i)
			}
		}
		return found
	}
	h.ids, h.zones, h.emails, h.devices = columns(idHeading), columns(zoneHeading), columns(emailHeading), columns(deviceHeading)
	score = len(h.ids)
	if h.ids == nil {
		h.ids = columns(looseIDHeading)
	}
	if h.zones == nil {
		h.zones = columns(looseZoneHeading)
	}
	return score + len(h.ids) + len(h.zones) + len(h.emails) + len(h.devices)
}

func headingKey(cell string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) || c == '#' {
			return c
		}
		return -1
	}, remark.ReplaceAllString(strings.ToLower(cell), ""))
}
