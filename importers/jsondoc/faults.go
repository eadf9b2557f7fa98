package jsondoc

import (
	"errors"
	"fmt"

	"crumbs/importers"
	"crumbs/model/outcome"
)

// maxDoubts is how many lines may go by before the first sign of JSON.
const maxDoubts = 10_000

// doubts holds back what is said of lines until the file has shown itself to be
// JSON. If it never does, one fault stands for them all.
type doubts struct {
	settled bool
	held    []doubt
}

// doubt is a bad line or, without a fault, a value that is no object.
type doubt struct {
	at    importers.Place
	fault *outcome.Fault
}

func (d *doubts) pending() bool { return len(d.held) > 0 }

func (d *doubts) report(sink importers.Sink, at importers.Place, fault *outcome.Fault) error {
	d.held = append(d.held, doubt{at, fault})
	if d.settled {
		d.settle(sink)
	} else if len(d.held) > maxDoubts {
		return notJSON()
	}
	return nil
}

func (d *doubts) settle(sink importers.Sink) {
	for _, held := range d.held {
		if held.fault == nil {
			sink.PassOver(outcome.NotTracking)
		} else {
			sink.Reject(held.at, held.fault)
		}
	}
	d.settled, d.held = true, d.held[:0]
}

func notJSON() error {
	return &outcome.Fault{
		Reason: outcome.WrongFormat, Cause: "it is not a JSON export",
		Fix: "export the documents as JSON or JSON Lines, or move the file away",
	}
}

func faultFor(cause error) *outcome.Fault {
	switch {
	case errors.Is(cause, errLarge):
		return overLimit("the document takes over %d MiB", importers.MaxDocumentBytes>>20)
	case errors.Is(cause, errWide):
		return overLimit("the document has over %d fields", MaxMembers)
	case errors.Is(cause, errDeep):
		return overLimit("a field of the document nests over %d levels deep", MaxDepth)
	case errors.Is(cause, errShort):
		return &outcome.Fault{Reason: outcome.Damaged, Cause: "the document is cut off", Fix: "export or copy it again"}
	}
	return &outcome.Fault{Reason: outcome.Damaged, Cause: "the document is not valid JSON", Fix: "mend it, or export it again"}
}

func overLimit(format string, limit int) *outcome.Fault {
	return &outcome.Fault{Reason: outcome.OverLimit, Cause: fmt.Sprintf(format, limit), Fix: "leave it out of the export: no day is like that"}
}
