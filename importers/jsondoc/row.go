package jsondoc

import (
	"bytes"
	"slices"
	"strings"

	"crumbs/importers"
	"crumbs/model/day"
	"crumbs/model/outcome"
)

// feedMembers are what Sync Gateway says about a whole answer.
var feedMembers = []string{"rows", "results", "total_rows", "offset", "update_seq", "last_seq", "pending"}

// isBody reports whether o has a member that no row or wrapper has.
func (o *object) isBody() bool { return o.HasTracking || o.has("_id", "type", "employeeId") }

// isRow reports whether o is a row of _all_docs or an entry of _changes.
func (o *object) isRow() bool {
	return !o.isBody() && (o.has("doc") && o.has("id", "key", "seq") ||
		o.has("seq") && o.has("id", "changes") ||
		o.has("key") && o.has("id", "error") ||
		o.has("id") && o.has("value", "changes"))
}

// isBookkeeping is true of an answer without rows and of the last line of a feed.
func (o *object) isBookkeeping() bool {
	return !o.HasTracking && len(o.Fields) > 0 && !slices.ContainsFunc(o.Fields, func(field day.Field) bool {
		return !slices.Contains(feedMembers, field.Name) || field.Value[0] == '[' && isSet(field.Value)
	})
}

// isOurs reports whether the object just read is surely a whole document or
// row, and not a piece of one.
func (p *parser) isOurs() bool { return p.outer.HasTracking || p.outer.has("_id") || p.outer.isRow() }

// isSet is for flags: true, or a list of channels that is not empty.
func isSet(value []byte) bool {
	return string(value) == "true" || bytes.HasPrefix(value, []byte{'['}) && len(bytes.TrimSpace(value[1:])) > 1
}

// deliverRow hands on the row just read.
func (p *parser) deliverRow(line int, sink importers.Sink) error {
	row := &p.outer
	id := row.get("id")
	if id == nil {
		id = row.get("key")
	}
	at := importers.Place{Line: line, ID: string(unquote(id))}
	switch {
	case isSet(row.get("deleted")), isSet(row.get("removed")), isSet(row.get("revoked")):
		sink.PassOver(outcome.Deleted)
	case p.hasInner:
		return sink.Document(at, p.inner.export(at.ID))
	case !strings.HasPrefix(at.ID, day.IDPrefix):
		sink.PassOver(outcome.NotTracking)
	case row.has("error"):
		sink.Reject(at, &outcome.Fault{
			Reason: outcome.Unreadable, Cause: "the server gave an error in place of the document",
			Fix: "export it again, as a user who may read it",
		})
	default:
		sink.Reject(at, &outcome.Fault{
			Reason: outcome.Unreadable, Cause: "the row names a day and lacks its document",
			Fix: "export it again with include_docs=true",
		})
	}
	return nil
}
