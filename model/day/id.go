// Package day is the model of one employee's day: its id, the phone's rule for
// storing points, the repair of device documents and the merge of parts. It
// does no I/O and reads no clock.
package day

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// IDPrefix starts the id of every tracking document.
const IDPrefix = "track:"

// MaxEmployeeBytes keeps ids far below what a PostgreSQL index entry can hold.
const MaxEmployeeBytes = 256

var errNoDate = errors.New("not a date in the form YYYY-MM-DD")

// ID names one employee's day.
type ID struct {
	Date     Date
	Employee string
}

func (id ID) String() string { return IDPrefix + id.Date.String() + ":" + id.Employee }

// ParseID reads track:YYYY-MM-DD:employee. It does not judge the employee id.
func ParseID(text string) (ID, bool) {
	rest, prefixed := strings.CutPrefix(text, IDPrefix)
	dateText, employee, separated := strings.Cut(rest, ":")
	date, dated := ParseDate(dateText)
	return ID{date, employee}, prefixed && separated && dated
}

// CheckEmployee says why text cannot be an employee id, without quoting it.
func CheckEmployee(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("the employee id is empty")
	case strings.Contains(text, ":"):
		return errors.New("the employee id holds a colon")
	case strings.Contains(text, "@"):
		return errors.New("the employee id looks like an email address")
	case len(text) > MaxEmployeeBytes:
		return fmt.Errorf("the employee id is longer than %d bytes", MaxEmployeeBytes)
	case !storable(text):
		return errors.New("the employee id is not valid text")
	}
	return nil
}

// Fold gives one spelling to ids that people take for the same: in another
// letter case, with spaces around them, or with accents composed as macOS does.
func Fold(employee string) string {
	return norm.NFC.String(cases.Fold().String(strings.TrimSpace(employee)))
}

// storable reports whether PostgreSQL's text and jsonb types can hold text.
func storable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsRune(text, 0)
}
