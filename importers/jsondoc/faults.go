package jsondoc

import (
	"errors"
	"fmt"

	"crumbs/importers"
	"crumbs/model/outcome"
)

// maxHeldLines is how many lines may go by before the first sign of JSON.
const maxHeldLines = 10_000

// heldLines holds back the rejections of lines until the file proves to be JSON,
// so that a file of another kind gets one message and not one a line.
type heldLines struct {
	isJSON bool
	held   []heldLine
}

// heldLine is a bad line or, without a fault, a value that is no object.
type heldLine struct {
	at    importers.Place
	fault *outcome.Fault
}

func (h *heldLines) pending() bool { return len(h.held) > 0 }

func (h *heldLines) report(sink importers.Sink, at importers.Place, fault *outcome.Fault) error {
	h.held = append(h.held, heldLine{at, fault})
	if h.isJSON {
		h.release(sink)
	} else if len(h.held) > maxHeldLines {
		return notJSON()
	}
	return nil
}

func (h *heldLines) release(sink importers.Sink) {
	for _, held := range h.held {
		if held.fault == nil {
			sink.PassOver(outcome.NotTracking)
		} else {
			sink.Reject(held.at, held.fault)
		}
	}
	h.isJSON, h.held = true, h.held[:0]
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
