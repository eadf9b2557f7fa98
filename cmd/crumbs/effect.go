package main

import (
	"fmt"
	"io"

	"crumbs/pipeline"
)

// writeEffect says what a new policy or roster does to the expiry of stored days, and to their points.
func writeEffect(w io.Writer, e *pipeline.Effect, expiry, points bool) {
	if expiry {
		fmt.Fprintln(w)
		countLine(w, "Stored days that expire sooner", e.PulledIn)
		countLine(w, "  expire at once, and go in the next purge", e.Expiring-e.Held)
		countLine(w, "  expire at once, but a hold keeps them", e.Held)
	}
	if removed := e.Removed; points || removed.Days+removed.HeldDays > 0 {
		fmt.Fprintln(w)
		countLine(w, "Stored points that the rules remove", removed.Points)
		countLine(w, "  days that lose points", removed.Days)
		countLine(w, "  of those, days that go altogether", removed.Emptied)
		if removed.HeldDays > 0 {
			fmt.Fprintf(w, "A hold keeps %s more, in %s, until the first purge after its release.\n",
				counted(removed.HeldPoints, "point"), counted(removed.HeldDays, "day"))
		}
		if removed.Days > 0 {
			fmt.Fprintln(w, "The next purge destroys their bytes, and the inbox files with these employees' days.")
		}
	}
}

func changeOf(was, is string) string {
	if was == is {
		return is
	}
	return was + " -> " + is
}
