package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// This file has the one spelling of numbers, times, lists and tables.

// grouped writes 1234567 as 1,234,567.
func grouped[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// counted writes "1 day" or "2 days".
func counted[N int | int64](n N, noun string) string {
	return grouped(n) + " " + english.PluralWord(int(n), noun, "")
}

// duration writes whole seconds without the zeros of 25h0m0s.
func duration(seconds int64) string {
	text := (time.Duration(seconds) * time.Second).String()
	return strings.Replace(strings.Replace(text, "m0s", "m", 1), "h0m", "h", 1)
}

// ago says roughly how long before now something was.
func ago(then, now time.Time) string {
	switch since := now.Sub(then); {
	case since < 0:
		return "in the future"
	case since < 2*time.Minute:
		return counted(int64(since.Seconds()), "second") + " ago"
	case since < 2*time.Hour:
		return counted(int64(since.Minutes()), "minute") + " ago"
	case since < 48*time.Hour:
		return counted(int64(since.Hours()), "hour") + " ago"
	default:
		return counted(int64(since.Hours()/24), "day") + " ago"
	}
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// listed writes "a, b or c".
func listed(items []string, conjunction string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
	}
	return strings.Join(items, "")
}

// changeOf writes "30 -> 14", or just the value if it stays.
func changeOf(was, is string) string {
	if was == is {
		return is
	}
	return was + " -> " + is
}

// tense chooses between the words for a preview and for what was done.
func tense(dryRun bool, preview, done string) string {
	if dryRun {
		return preview
	}
	return done
}

func countLine[N int | int64](w io.Writer, label string, n N) {
	fmt.Fprintf(w, "%-44s %13s\n", label, grouped(n))
}

// fieldLine writes a label and its value, aligned with others.
func fieldLine(w io.Writer, label, format string, args ...any) {
	fmt.Fprintf(w, "%-13s%s\n", label+":", fmt.Sprintf(format, args...))
}

// writeTable aligns rows under a header. Without rows it writes nothing.
func writeTable(w io.Writer, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	columns.Flush()
}

const linesShown = 20

// writeList shows the first few of total lines.
func writeList(w io.Writer, title string, lines []string, total int) {
	if total > 0 {
		fmt.Fprintln(w, title)
	}
	shown := lines[:min(len(lines), linesShown)]
	for _, line := range shown {
		fmt.Fprintf(w, "  %s\n", line)
	}
	if more := total - len(shown); more > 0 {
		fmt.Fprintf(w, "  and %s more; --json lists more of them\n", grouped(more))
	}
}

// noDayStored is for an id that is not known. That is no error, since "nothing is stored" may be the answer sought.
const noDayStored = "No day is stored under this id. If you expected some, check its spelling and the database."

// writeNearSpellings names the ids that a command passed over, although they are much like the one given.
func writeNearSpellings(w io.Writer, label string, spellings []string) {
	for _, spelling := range spellings {
		fmt.Fprintf(w, "%s: days that are stored under the id %+q.\n", label, spelling)
	}
}

// writeEdited names the days that a command left out, because their seal is broken.
func writeEdited(w io.Writer, label string, ids []string) {
	for _, id := range ids {
		fmt.Fprintf(w, "%s: %s, which was changed by hand. Run `crumbs incident list`.\n", label, id)
	}
}
