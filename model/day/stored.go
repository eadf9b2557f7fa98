package day

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
)

// FromStored reads back a document that crumbs wrote, and so allows no repair.
func FromStored(export *Export) (Document, error) {
	result := read(export)
	switch {
	case result.Fault != nil:
		return Document{}, errors.New(result.Fault.Cause)
	case result.Part == nil, result.Part.ExpiresAt == noExpiry:
		return Document{}, errors.New("it is not a whole tracking document")
	}
	for reason := range result.Tally.Repairs.All() {
		return Document{}, errors.New(reason.Label())
	}
	doc := result.Part.Row().Document
	return doc, checkDerived(export, doc.Points)
}

// checkDerived checks the fields that follow from the points.
func checkDerived(export *Export, points []Point) error {
	var (
		stated struct {
			last   []float64
			count  float64
			capped bool
		}
		last []float64
	)
	if n := len(points); n > 0 {
		last = []float64{points[n-1].Lat, points[n-1].Lon, float64(points[n-1].Time)}
	}
	v, _ := new(envelope).pick(export.Fields, "last", "pointCount", "capped")
	// Unmarshal takes a null for 0 or false.
	null := []byte("null")
	switch {
	case json.Unmarshal(v[0], &stated.last) != nil, last != nil && bytes.Contains(v[0], null), last == nil && stated.last != nil, !slices.Equal(stated.last, last):
		return errors.New("last is not its newest point")
	case json.Unmarshal(v[1], &stated.count) != nil, bytes.Equal(v[1], null), stated.count != float64(len(points)):
		return errors.New("pointCount is not the number of its points")
	case json.Unmarshal(v[2], &stated.capped) != nil, bytes.Equal(v[2], null), stated.capped != (len(points) == MaxPoints):
		return errors.New("capped does not fit the number of its points")
	}
	return nil
}
