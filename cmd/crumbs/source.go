package main

import (
	"fmt"
	"io"
	"time"

	"crumbs/model/redact"
	"crumbs/pipeline/sources"
)

func lastRead(at time.Time) string {
	if at.IsZero() {
		return "never read to its end"
	}
	return "last read " + at.Format("2006-01-02 15:04 UTC")
}

// writeHoldings says where an employee's days lie beyond an erasure's reach.
func writeHoldings(w io.Writer, holdings []sources.Holding) {
	if len(holdings) > 0 {
		fmt.Fprintln(w, "crumbs changes nothing in a source, and these hold the employee, or may:")
	}
	for _, h := range holdings {
		count := counted(h.Days, "day")
		if h.Uncertain {
			count += " known, and part of it is unchecked"
		}
		fmt.Fprintf(w, "  %s (%s): %s\n    To finish there: %s.\n", redact.Printable(h.Source), lastRead(h.ReadAt), count, h.Fix)
	}
}
