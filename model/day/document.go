package day

import (
	"cmp"
	_ "embed" // for the schema
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Schema is the JSON Schema of a day document. The phone app owns it.
//
//go:embed tracking.schema.json
var Schema []byte

// Stamp says when, with which app version and by whom a document was written.
type Stamp struct {
	DT      int64
	Ver, By string
}

func compareStamps(a, b Stamp) int {
	return cmp.Or(cmp.Compare(a.DT, b.DT), cmp.Compare(a.Ver, b.Ver), cmp.Compare(a.By, b.By))
}

// Document is a canonical day document.
type Document struct {
	ID               ID
	Email            string
	Created, Updated Stamp
	ThresholdM       float64
	ExpiresAt        int64
	Points           []Point // in time order, one a second, at most MaxPoints
}

// AppendJSON appends the body, which has no id in it.
func (d *Document) AppendJSON(b []byte) []byte {
	b = append(b, `{"type":"tracking"`...)
	return d.appendMembers(b)
}

// AppendExport appends the body with an _id, as export tools write it.
func (d *Document) AppendExport(b []byte) []byte {
	b = appendString(append(b, `{"_id":`...), d.ID.String())
	return d.appendMembers(append(b, `,"type":"tracking"`...))
}

func (d *Document) appendMembers(b []byte) []byte {
	b = appendString(append(b, `,"employeeId":`...), d.ID.Employee)
	if d.Email != "" {
		b = appendString(append(b, `,"email":`...), d.Email)
	}
	b = appendString(append(b, `,"day":`...), d.ID.Date.String())
	b = appendNumber(append(b, `,"thresholdM":`...), d.ThresholdM)
	b = strconv.AppendInt(append(b, `,"expiresAt":`...), d.ExpiresAt, 10)
	b = d.Created.appendJSON(append(b, `,"audit":{"cr":`...))
	b = d.Updated.appendJSON(append(b, `,"up":`...))
	b = strconv.AppendInt(append(b, `},"pointCount":`...), int64(len(d.Points)), 10)
	b = strconv.AppendBool(append(b, `,"capped":`...), len(d.Points) == MaxPoints)
	b = d.appendLast(append(b, `,"last":`...))
	b = append(b, `,"tracking":{`...)
	for i, p := range d.Points {
		if i > 0 {
			b = append(b, ',')
		}
		b = strconv.AppendInt(append(b, '"'), p.Time, 10)
		b = append(p.appendPosition(append(b, `":[`...)), ']')
	}
	return append(b, "}}"...)
}

func (d *Document) appendLast(b []byte) []byte {
	if len(d.Points) == 0 {
		return append(b, "null"...)
	}
	last := d.Points[len(d.Points)-1]
	b = last.appendPosition(append(b, '['))
	return append(strconv.AppendInt(append(b, ','), last.Time, 10), ']')
}

func (p Point) appendPosition(b []byte) []byte {
	return appendNumber(append(appendNumber(b, p.Lat), ','), p.Lon)
}

func (s Stamp) appendJSON(b []byte) []byte {
	b = strconv.AppendInt(append(b, `{"dt":`...), s.DT, 10)
	b = appendString(append(b, `,"ver":`...), s.Ver)
	return append(appendString(append(b, `,"by":`...), s.By), '}')
}

func appendNumber(b []byte, n float64) []byte { return strconv.AppendFloat(b, n, 'f', -1, 64) }

func appendString(b []byte, text string) []byte {
	b, _ = jsontext.AppendQuote(b, text) // fails only on invalid UTF-8, which no Document holds
	return b
}
