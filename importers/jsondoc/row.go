package jsondoc

import (
	"bytes"
	"slices"
	"strconv"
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

// errorMembers are what gateways and the proxies before them put in an error reply.
var errorMembers = []string{"error", "errors", "reason", "message", "status", "statusCode", "code", "error_description", "path", "timestamp", "title", "detail"}

// errorReply gives the fault of a file in which a script saved a server's error
// in place of an export, or nil if o is something else.
func (o *object) errorReply() *outcome.Fault {
	stated := o.get("error")
	if len(o.Fields) == 1 && o.has("message") { // API gateways answer {"message":"Forbidden"}
		stated = o.get("message")
	}
	isError := isSet(stated) || isSet(o.get("errors")) || len(unquote(stated)) > 0 || bytes.HasPrefix(stated, []byte{'{'}) ||
		slices.ContainsFunc([]string{"status", "statusCode", "code"}, func(name string) bool { return isErrorStatus(o.get(name)) })
	if !isError || o.HasTracking || slices.ContainsFunc(o.Fields, func(field day.Field) bool { return !slices.Contains(errorMembers, field.Name) }) {
		return nil
	}
	fault := &outcome.Fault{
		Reason: outcome.Unreadable, Cause: "it holds a server's error reply in place of an export",
		Fix: "read the error in the file, put that right, and export again",
	}
	switch strings.ToLower(string(unquote(stated))) {
	case "unauthorized", "forbidden":
		fault.Cause += " (access was refused)"
		fault.Fix = "check the user and password of the script that saved it, and export again"
	case "not_found", "not found":
		fault.Cause += " (not found)"
		fault.Fix = "check the URL, which must name the keyspace, as in /mfs.field.tracking/_changes, and export again"
	}
	return fault
}

func isErrorStatus(value []byte) bool {
	status, _ := strconv.Atoi(string(value))
	return 400 <= status && status < 600
}

// FeedSink is a sink that wants to know that a file is an answer of Sync
// Gateway, since one with no document in it is still an export.
type FeedSink interface{ SawFeed() }

func noteFeed(sink importers.Sink) {
	if feeds, ok := sink.(FeedSink); ok {
		feeds.SawFeed()
	}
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
	// A document that left one of the user's channels still comes whole through another.
	withdrawn := isSet(row.get("removed")) || isSet(row.get("revoked"))
	switch {
	case p.hasInner && p.inner.isDamaged(), slices.ContainsFunc(row.Fields, isGarbledField), isGarbled(id):
		sink.Reject(at, errDamagedInside)
	case isSet(row.get("deleted")), withdrawn && (!p.hasInner || !p.inner.HasTracking):
		sink.PassOver(outcome.Deleted)
	case p.hasInner:
		return sink.Document(at, p.inner.export(at.ID))
	case strings.HasPrefix(at.ID, "_user/"), strings.HasPrefix(at.ID, "_role/"):
		noteFeed(sink) // a quiet feed may hold nothing but news of its user
		sink.PassOver(outcome.NotTracking)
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
