package hours

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var (
	errForm = errors.New(`give days and then times, as in "Mon-Fri 07:00-12:00,12:45-18:00; Sat 08:00-13:00", or "any"`)
	dashes  = strings.NewReplacer("–", "-", "—", "-", "−", "-")
)

// Parse reads clauses of days and times. A time that ends before it starts runs into the next day.
func Parse(text string) (w Week, err error) {
	if strings.EqualFold(strings.TrimSpace(text), anyTime) {
		return w, nil
	}
	for clause := range strings.SplitSeq(dashes.Replace(strings.Join(strings.Fields(text), "")), ";") {
		if clause == "" {
			continue
		}
		if err := w.add(clause); err != nil {
			return Week{}, err
		}
	}
	if w.IsZero() {
		return w, errForm
	}
	return w, nil
}

func (w *Week) add(clause string) error {
	firstTime := strings.IndexFunc(clause, unicode.IsDigit)
	if firstTime <= 0 {
		return errForm
	}
	days, err := parseDays(strings.TrimSuffix(clause[:firstTime], ":"))
	if err != nil {
		return err
	}
	for text := range strings.SplitSeq(clause[firstTime:], ",") {
		s, err := parseSpan(text)
		if err != nil {
			return err
		}
		if s.to < s.from {
			s.to += dayMinutes
		}
		for _, day := range days {
			for minute := s.from; minute < s.to; minute++ {
				w.set(day*dayMinutes + minute)
			}
		}
	}
	return nil
}

func parseDays(text string) (days []int, err error) {
	for item := range strings.SplitSeq(text, ",") {
		firstName, lastName, isRange := strings.Cut(item, "-")
		if !isRange {
			lastName = firstName
		}
		first, last := dayNumber(firstName), dayNumber(lastName)
		if first < 0 || last < 0 {
			return nil, fmt.Errorf("%q is not a day or a range of days; use Mon, Tue, Wed, Thu, Fri, Sat and Sun", item)
		}
		for n := range (last-first+7)%7 + 1 {
			days = append(days, (first+n)%7)
		}
	}
	return days, nil
}

func dayNumber(name string) int {
	return slices.IndexFunc(dayNames[:], func(full string) bool {
		return len(name) >= 2 && len(name) <= len(full) && strings.EqualFold(name, full[:len(name)])
	})
}

func parseSpan(text string) (span, error) {
	fromText, toText, _ := strings.Cut(text, "-")
	from, fromOK := parseTime(fromText)
	to, toOK := parseTime(toText)
	switch {
	case !fromOK || !toOK || from == dayMinutes:
		return span{}, fmt.Errorf("%q is not a stretch of time such as 07:00-18:00; put a semicolon before further days", text)
	case from == to:
		return span{}, fmt.Errorf("%q ends when it starts; a whole day is 00:00-24:00", text)
	// Taking 9:00-5:00 for a shift of 20 hours would collect the evenings.
	case to < from && from <= 12*60 && len(toText) < len("05:00"):
		return span{}, fmt.Errorf("%q would run into the next day; use the 24-hour clock, with two digits for each hour", text)
	}
	return span{from, to}, nil
}

var clockTime = regexp.MustCompile(`^(\d\d?):([0-5]\d)$`)

func parseTime(text string) (minute int, ok bool) {
	found := clockTime.FindStringSubmatch(text)
	if found == nil {
		return 0, false
	}
	hour, _ := strconv.Atoi(found[1])
	minute, _ = strconv.Atoi(found[2])
	minute += 60 * hour
	return minute, minute <= dayMinutes
}
