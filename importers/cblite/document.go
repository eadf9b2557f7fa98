package cblite

import (
	"errors"

	"crumbs/importers"
	"crumbs/importers/cblite/fleece"
	"crumbs/model/day"
	"crumbs/model/outcome"
)

const trackingField = "tracking"

// maxFields limits a document's own members, of which a day has eleven.
const maxFields = 1 << 16

// documentDecoder turns Fleece into exports, reusing all but their points.
type documentDecoder struct {
	keys fleece.SharedKeys
	doc  day.Export
	json []byte // behind the values of doc.Fields
}

// decode gives an export that is valid until the next call.
func (dd *documentDecoder) decode(id string, data []byte) (*day.Export, *outcome.Fault) {
	dd.doc, dd.json = day.Export{ID: id, Fields: dd.doc.Fields[:0]}, dd.json[:0]
	if len(data) == 0 {
		return &dd.doc, nil
	}
	d := fleece.NewDecoder(data, dd.keys, importers.MaxDocumentBytes)
	root := d.Root()
	if !root.IsDict() {
		return nil, errDamagedBody
	}
	for name, value := range d.Entries(root) {
		if string(name) == trackingField && value.IsDict() && !dd.doc.HasTracking {
			dd.decodePoints(d, value)
			continue
		}
		if len(dd.doc.Fields) == maxFields {
			return nil, errManyFields
		}
		start := len(dd.json)
		dd.json = d.AppendJSON(dd.json, value)
		end := len(dd.json)
		dd.doc.Fields = append(dd.doc.Fields, day.Field{Name: string(name), Value: dd.json[start:end:end]})
	}
	switch err := d.Err(); {
	case err == nil:
		return &dd.doc, nil
	case errors.Is(err, fleece.ErrTooDeep):
		return nil, errDeepBody
	case errors.Is(err, fleece.ErrTooLarge):
		return nil, errExpandingBody
	}
	return nil, errDamagedBody
}

func (dd *documentDecoder) decodePoints(d *fleece.Decoder, tracking fleece.Value) {
	points := make([]day.Point, 0, min(d.Len(tracking), day.MaxPoints))
	for key, value := range d.Entries(tracking) {
		second, isSecond := day.ParseSecond(key)
		if lat, lon, isPair := d.Pair(value); isSecond && isPair {
			points = append(points, day.Point{Time: second, Lat: lat, Lon: lon})
		} else {
			dd.doc.Malformed++
		}
	}
	dd.doc.HasTracking, dd.doc.Points = true, points
}
