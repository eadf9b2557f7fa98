package day

import (
	"bytes"
	"slices"
	"strings"

	"crumbs/model/outcome"
)

const fixInApp = "have the app or the export tool write it as the schema says"

// envelope reads the members of a device document other than its points. It
// keeps the first fault and goes on, so that callers check once.
type envelope struct {
	fault    *outcome.Fault
	stranger bool // a field that the schema does not know was seen
}

func (e *envelope) refuse(reason outcome.Reason, cause string) {
	if e.fault == nil {
		e.fault = &outcome.Fault{Reason: reason, Cause: cause, Fix: fixInApp}
		if reason == outcome.IDMismatch {
			e.fault.Fix = "correct whichever is wrong; a file that is named after an id must have just that name"
		}
	}
}

// pick gives the values of the named fields, nil for those that are absent,
// and the remaining fields.
func (e *envelope) pick(fields []Field, names ...string) (values [][]byte, others []Field) {
	values = make([][]byte, len(names))
	for _, field := range fields {
		i := slices.Index(names, field.Name)
		switch {
		case i < 0:
			others = append(others, field)
		case values[i] != nil && !bytes.Equal(values[i], field.Value):
			e.refuse(outcome.SchemaViolation, field.Name+" is given twice with different values")
		default:
			values[i] = field.Value
		}
	}
	return values, others
}

// object picks from a nested object, whose other fields are strangers.
func (e *envelope) object(path string, value []byte, names ...string) [][]byte {
	fields, ok := asFields(value)
	if !ok {
		e.refuse(outcome.SchemaViolation, path+" is missing or not an object")
	}
	values, others := e.pick(fields, names...)
	e.stranger = e.stranger || len(others) > 0
	return values
}

func (e *envelope) text(path string, value []byte) string {
	text, ok := asText(value)
	switch {
	case !isText(value):
		e.refuse(outcome.SchemaViolation, path+" is missing or not a string")
	case !ok:
		e.refuse(outcome.BadText, path+" holds a NUL or invalid Unicode, which PostgreSQL cannot store")
	}
	return text
}

func (e *envelope) seconds(path string, value []byte) int64 {
	seconds, ok := asSeconds(value)
	if !ok {
		e.refuse(outcome.SchemaViolation, path+" is not a whole number of unix seconds")
	}
	return seconds
}

func (e *envelope) threshold(value []byte) float64 {
	metres, ok := asNumber(value)
	if !ok || metres <= 0 {
		e.refuse(outcome.SchemaViolation, "thresholdM is missing or not a number above 0")
	}
	return metres
}

func (e *envelope) stamp(path string, value []byte) Stamp {
	v := e.object(path, value, "dt", "ver", "by")
	return Stamp{DT: e.seconds(path+".dt", v[0]), Ver: e.text(path+".ver", v[1]), By: e.text(path+".by", v[2])}
}

func (e *envelope) id(employee, date []byte, claimed []string) ID {
	id := ID{Employee: e.text("employeeId", employee)}
	if err := CheckEmployee(id.Employee); err != nil {
		e.refuse(outcome.BadEmployee, err.Error())
	}
	var dated bool
	if id.Date, dated = ParseDate(e.text("day", date)); !dated {
		e.refuse(outcome.BadDay, "day is not a date in the form YYYY-MM-DD")
	}
	built := id.String()
	if slices.ContainsFunc(claimed, func(claim string) bool { return claim != built }) {
		e.refuse(outcome.IDMismatch, "the id is not track:{day}:{employeeId} of the body")
	}
	return id
}

// metadata sorts out what replication and export tools add to a body: the ids
// that it claims, and whether it marks a deletion.
func (e *envelope) metadata(fields []Field) (ids []string, deleted bool) {
	for _, field := range fields {
		text, _ := asText(field.Value)
		switch {
		case field.Name == "_id":
			ids = append(ids, text)
		case field.Name == "_deleted", field.Name == "_removed":
			deleted = deleted || string(field.Value) == "true"
		case strings.HasPrefix(field.Name, "_"):
		// cbexport and cblite let the user name the fields for id, scope and collection.
		case looksLikeID(text):
			ids = append(ids, text)
		case text == "field", text == "tracking":
		default:
			e.stranger = true
		}
	}
	return ids, deleted
}

func looksLikeID(text string) bool { return strings.HasPrefix(text, IDPrefix) }
