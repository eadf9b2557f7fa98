package roster

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"crumbs/model/day"
)

var (
	errNoDate    = errors.New("is not a date; write it as YYYY-MM-DD")
	errAmbiguous = errors.New("is ambiguous, as its day and month could be either way round; write it as YYYY-MM-DD")

	timeOfDay = regexp.MustCompile(`(?i)[T ]\s*\d\d?:\d\d(:\d\d(\.\d+)?)?\s*([AP]M)?\s*(Z|UTC|[+-]\d\d:?\d\d)?$`)
	// eitherOrder leaves out 25/04/26, which may also start with the year.
	eitherOrder = regexp.MustCompile(`^(\d\d?)[/-](\d\d?)[/-](\d{4})$|^(0?\d|1[0-2])/(\d\d?)/(\d\d)$`)
)

// plainLayouts can be read in one way only. Dots always come after the day first.
var plainLayouts = []string{
	"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006", "2.1.06", "2. 1. 2006",
	"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006",
}

// dateOrder is what a file's dates show about their order. 25/03/2026 tells how
// to read 04/03/2026, unless the file has 03/25/2026 too.
type dateOrder struct{ dayFirst, monthFirst bool }

func withoutTime(text string) string {
	if !strings.Contains(text, ":") {
		return text
	}
	return strings.TrimSpace(timeOfDay.ReplaceAllString(text, ""))
}

func splitDate(text string) (first, second int, year string, ok bool) {
	found := eitherOrder.FindStringSubmatch(text)
	if found == nil {
		return 0, 0, "", false
	}
	first, _ = strconv.Atoi(found[1] + found[4])
	second, _ = strconv.Atoi(found[2] + found[5])
	return first, second, found[3] + found[6], true
}

func (o *dateOrder) learn(cells ...string) {
	for _, cell := range cells {
		if first, second, _, ok := splitDate(withoutTime(cell)); ok {
			o.dayFirst, o.monthFirst = o.dayFirst || first > 12, o.monthFirst || second > 12
		}
	}
}

// parse gives 0 for no date, and -1 for one from before 1970.
func (o *dateOrder) parse(text string) (day.Date, error) {
	if text = withoutTime(text); strings.Trim(text, "0./-") == "" {
		return 0, nil
	}
	if first, second, year, ok := splitDate(text); ok {
		switch {
		case first > 12, first == second:
		case second > 12, o.monthFirst && !o.dayFirst:
			first, second = second, first
		case o.dayFirst == o.monthFirst:
			return 0, errAmbiguous
		}
		text = strconv.Itoa(first) + "." + strconv.Itoa(second) + "." + year
	}
	for _, layout := range plainLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return dateAt(t), nil
		}
	}
	// A spreadsheet's own number for a date from 1954 to 2119, left by a cell without its format.
	if serial, err := strconv.Atoi(text); err == nil && serial >= 20_000 && serial <= 80_000 {
		return dateAt(serialDate(serial, false)), nil
	}
	return 0, errNoDate
}

func dateAt(t time.Time) day.Date {
	const openEnded = 2999 // HR systems write a year such as 9999 for "no end"
	switch {
	case t.Year() >= openEnded:
		return 0
	case t.Unix() <= 0:
		return -1
	}
	return day.DateOf(t, time.UTC)
}

// serialDate gives the date that a spreadsheet means by a number.
func serialDate(serial int, from1904 bool) time.Time {
	if from1904 {
		return time.Date(1904, 1, 1+serial, 0, 0, 0, 0, time.UTC)
	}
	return time.Date(1899, 12, 30+serial, 0, 0, 0, 0, time.UTC)
}
