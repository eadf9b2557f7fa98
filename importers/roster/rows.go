package roster

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// record is what one row says.
type record struct {
	row             int
	id, zone        string
	emails, devices []string
	cells           []string
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readHeader(text string) (*header, error) {
	text = lineEnds.Replace(text)
	for line := range strings.Lines(text) {
		if len(line) > maxLineBytes {
			return nil, fmt.Errorf(`a line is longer than %d KiB; save the roster as "CSV UTF-8"`, maxLineBytes>>10)
		}
	}
	return findHeader(text)
}

// each visits the rows below the header.
func (h *header) each(add func(record) error) error {
	for rows := newRows(h.text, h.separator); ; {
		row, cells, err := rows.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && row > h.row {
			err = h.readRow(row, cells, add)
		}
		if err != nil {
			return fmt.Errorf("row %d: %w", row, err)
		}
	}
}

// zoneName matches what can only be a time zone.
var zoneName = regexp.MustCompile(`^(Africa|America|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific)/[A-Z][a-z]`)

func (h *header) readRow(row int, cells []string, add func(record) error) error {
	if slices.EqualFunc(cells, h.cells, strings.EqualFold) {
		return nil // the header again, as on each page of a report
	}
	if len(cells) > len(h.cells) && strings.Join(cells[len(h.cells):], "") != "" {
		return fmt.Errorf("the row has more cells than the header; put quotes around a cell that holds %q", h.separator)
	}
	if column := slices.IndexFunc(cells, zoneName.MatchString); column >= 0 && h.zones == nil {
		return fmt.Errorf(`column %d holds a time zone, but no column is named "time zone"; rename or remove it`, column+1)
	}
	e := record{
		row:     row,
		id:      strings.Join(filled(cells, h.ids), ""),
		zone:    strings.Join(filled(cells, h.zones), ""),
		emails:  filled(cells, h.emails),
		devices: filled(cells, h.devices),
		cells:   cells,
	}
	if e.id == "" && e.zone == "" && e.emails == nil && e.devices == nil && filled(cells, h.details) == nil {
		return nil
	}
	if totalLabel.MatchString(e.id) {
		return nil
	}
	return add(e)
}

// totalLabel starts the row that sums up a report. No employee has it for an id.
var totalLabel = regexp.MustCompile(`(?i)^((grand|sub) ?)?(totals?|sum|summe|gesamt|count)( employees)?(:|:? \d+( employees)?)?$`)

// placeholders are what people type to leave a cell empty, beside dashes and the like.
var placeholders = []string{"n/a", "#n/a", "none", "null", "tbd"}

func filled(cells []string, columns []int) (values []string) {
	for _, column := range columns {
		if column < len(cells) && !marksAlone(cells[column]) && !slices.Contains(placeholders, strings.ToLower(cells[column])) {
			values = append(values, cells[column])
		}
	}
	return values
}

func marksAlone(cell string) bool { return strings.Trim(cell, " -–—_=.?*`") == "" }

// rows reads records and numbers them as a spreadsheet does.
type rows struct {
	text      string
	reader    *csv.Reader
	continued int // lines so far that only go on with a cell
}

func newRows(text string, separator rune) *rows {
	reader := csvReader(text, separator)
	reader.LazyQuotes = true
	return &rows{text: text, reader: reader}
}

func csvReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

func (r *rows) next() (row int, cells []string, err error) {
	start := r.reader.InputOffset()
	if cells, err = r.reader.Read(); err != nil {
		return 0, nil, err
	}
	line, _ := r.reader.FieldPos(0)
	row, breaks := line-r.continued, 0
	for i, cell := range cells {
		breaks += strings.Count(cell, "\n")
		cells[i] = clean(cell)
	}
	r.continued += breaks
	// A stray quote is harmless within a line, but must not swallow the rows below.
	if breaks > 0 {
		if _, err := csvReader(r.text[start:r.reader.InputOffset()], r.reader.Comma).Read(); err != nil {
			return row, nil, errors.New("a quotation mark is never closed; close or remove it")
		}
	}
	return row, cells, nil
}

// clean drops what cannot be seen, and the marks that make Excel keep leading zeros.
func clean(cell string) string {
	cell = strings.TrimFunc(cell, func(c rune) bool { return unicode.IsSpace(c) || unicode.In(c, unicode.Cf, unicode.Cc) })
	if formula, ok := strings.CutPrefix(cell, `="`); ok {
		return strings.TrimSuffix(formula, `"`)
	}
	if len(cell) > 1 && cell[0] == '\'' && '0' <= cell[1] && cell[1] <= '9' {
		return strings.Trim(cell, "'")
	}
	return cell
}
