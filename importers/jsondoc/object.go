package jsondoc

import (
	"bytes"
	"errors"
	"slices"

	"crumbs/model/day"
)

// MaxMembers limits the members of a document, not counting its points.
const MaxMembers = 100_000

const maxKnownNames = 256

// errRows stops the reading of an object that turns out to wrap a list of rows.
var errRows = errors.New("a list of rows starts here")

// object is a JSON object in the form of a document. Its slices are reused.
type object struct {
	day.Export
	traces
}

func (o *object) reset() { *o = object{Export: day.Export{Fields: o.Fields[:0], Points: o.Points[:0]}} }

// get gives the value of a member, nil if there is none.
func (o *object) get(name string) []byte {
	for _, field := range o.Fields {
		if field.Name == name {
			return field.Value
		}
	}
	return nil
}

func (o *object) has(names ...string) bool {
	return slices.ContainsFunc(o.Fields, func(field day.Field) bool { return slices.Contains(names, field.Name) })
}

// export copies the points. The other fields are valid only until the next object is read.
func (o *object) export(id string) *day.Export {
	export := o.Export
	export.ID, export.Points = id, append([]day.Point(nil), o.Points...)
	return &export
}

// level says what an object may hold besides the members of a document.
type level uint8

const (
	asDocument level = iota
	asRow            // a document under "doc"
	asWrapper        // a document under "doc", or a list of rows
)

// parser reads objects. One that may be a row goes to outer, and its "doc" to inner.
type parser struct {
	cursor
	outer, inner object
	hasInner     bool
	names        map[string]string
}

// members reads up to the end of an object, or with errRows into its list of rows.
func (p *parser) members(o *object, may level, first bool) error {
	for ; ; first = false {
		nameText, found, err := p.member(first)
		if !found {
			return err
		}
		name, opener := p.intern(nameText), p.peek()
		start := p.at
		switch {
		case name == "tracking" && p.take('{'):
			if err := p.points(o); err != nil {
				return err
			}
			continue
		case name == "doc" && may >= asRow && p.take('{'):
			p.inner.reset()
			p.hasInner = true
			err = p.members(&p.inner, asDocument, true)
		case (name == "rows" || name == "results") && may == asWrapper && opener == '[' && !o.isBody():
			if err = p.rowsAhead(); err == nil {
				_, err = p.value()
			}
		default:
			_, err = p.value()
		}
		if err != nil {
			return err
		}
		if len(o.Fields) == MaxMembers {
			return errWide
		}
		o.Fields = append(o.Fields, day.Field{Name: name, Value: p.text[start:p.at:p.at]})
	}
}

// rowsAhead gives errRows and enters the list at the cursor, unless that is a
// field which some other kind of document happens to have.
func (p *parser) rowsAhead() error {
	probe := parser{cursor: cursor{text: p.text, at: p.at + 1}}
	if !probe.take('{') || probe.members(&probe.outer, asRow, true) == nil && !probe.isOurs() {
		probe.at = p.at
		list, err := probe.value()
		if err == nil && !bytes.Contains(list, []byte(`"tracking"`)) || errors.Is(err, errShort) {
			return err
		}
	}
	p.at++
	return errRows
}

// points reads the members of the tracking map.
func (p *parser) points(o *object) error {
	o.proof, o.HasTracking = o.proof || o.HasTracking, true
	for first := true; ; first = false {
		key, found, err := p.member(first)
		if !found {
			return err
		}
		start := p.at
		second, timed := day.ParseSecond(key)
		if len(key) != secondDigits {
			o.oddKeys++
			o.proof = o.proof || len(key) > longestKey
		}
		if lat, lon, placed := p.position(); timed && placed {
			o.Points = append(o.Points, day.Point{Time: second, Lat: lat, Lon: lon})
			continue
		}
		o.Malformed++
		p.at = start
		if _, err := p.value(); err != nil {
			return err
		}
	}
}

func (p *parser) position() (lat, lon float64, ok bool) {
	if !p.take('[') {
		return 0, 0, false
	}
	if lat, ok = p.number(); !ok || !p.take(',') {
		return 0, 0, false
	}
	lon, ok = p.number()
	return lat, lon, ok && p.take(']')
}

// intern spares each document the allocation of the same dozen names.
func (p *parser) intern(text []byte) string {
	if name, known := p.names[string(text)]; known {
		return name
	}
	name := string(text)
	if p.names != nil && len(p.names) < maxKnownNames && len(name) <= len("employeeId") {
		p.names[name] = name
	}
	return name
}
