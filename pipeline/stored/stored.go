// Package stored reads rows back from the table.
package stored

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"crumbs/importers/jsondoc"
	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg"
)

var fieldNames = []string{"type", "employeeId", "email", "day", "thresholdM", "expiresAt", "audit", "pointCount", "capped", "last"}

// Decode gives a row's document. Its errors quote nothing of the row.
func Decode(row pg.StoredRow) (day.Document, error) {
	export, err := jsondoc.Parse(row.Doc)
	if err != nil {
		return day.Document{}, errors.New("its document cannot be parsed")
	}
	// An import would drop a field such as _rev without counting a repair.
	if slices.ContainsFunc(export.Fields, func(field day.Field) bool { return !slices.Contains(fieldNames, field.Name) }) {
		return day.Document{}, errors.New("its document has an unknown field")
	}
	export.ID = row.RawID
	doc, err := day.FromStored(export)
	if err != nil {
		return doc, fmt.Errorf("its document is not canonical: %w", err)
	}
	return doc, nil
}

// Open is Decode for a row that must be just as crumbs wrote it.
func Open(key *retention.Key, row pg.StoredRow) (*day.Row, error) {
	doc, err := Decode(row)
	if err != nil {
		return nil, err
	}
	opened := &day.Row{Document: doc, Remainder: row.MergeState, Basis: row.Basis}
	if key.Seal(opened) != row.Seal {
		return opened, errors.New("it was edited or added by hand: its seal does not match")
	}
	if !row.ExpiresAt.Equal(time.Unix(doc.ExpiresAt, 0)) || row.PointCount != len(doc.Points) || !row.CutAt.IsZero() && row.CutAt.Before(row.ExpiresAt) {
		return opened, errors.New("it was edited by hand: its columns disagree with its document")
	}
	return opened, nil
}
