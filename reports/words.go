package reports

import (
	"regexp"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"crumbs/model/day"
)

const (
	minute = 60
	hour   = 60 * minute
	oneDay = 24 * hour
)

var nounForms = regexp.MustCompile(`(\w+)\|(\w+)`)

// inflect picks from each "one|many" in text the form that suits n.
func inflect(text string, n int64) string {
	if n == 1 {
		return nounForms.ReplaceAllString(text, "$1")
	}
	return nounForms.ReplaceAllString(text, "$2")
}

func number(n int64) string { return humanize.Comma(n) }

// serial writes a number that names something, so that it can be searched for.
func serial(n int64) string { return strconv.FormatInt(n, 10) }

func counted(n int64, noun string) string { return number(n) + " " + inflect(noun, n) }

func times(n int64) string { return either(n == 1, "once", number(n)+" times") }

// duration gives the two largest units. It keeps to hours for up to two days,
// which is the scale of a grace period.
func duration(seconds int64) string {
	pair := func(large string, small int64, unit string) string {
		if small == 0 {
			return large
		}
		return large + " " + number(small) + " " + unit
	}
	switch {
	case seconds < minute:
		return number(seconds) + " s"
	case seconds < hour:
		return number(seconds/minute) + " min"
	case seconds < 2*oneDay:
		return pair(number(seconds/hour)+" h", seconds%hour/minute, "min")
	case seconds < 10*oneDay:
		return pair(number(seconds/oneDay)+" days", seconds%oneDay/hour, "h")
	}
	return number(seconds/oneDay) + " days"
}

func moment(t time.Time) string { return t.UTC().Format("2 Jan 2006 15:04") }

func date(d day.Date) string { return d.UTC().Format("2 Jan 2006") }

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
