// Package stored reads rows back from the table.
package stored

import (
	"errors"
	"fmt"

	"crumbs/importers/jsondoc"
	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Decode gives a row's document. Its errors quote nothing of the row.
func Decode(row pg.StoredRow) (day.Document, error) {
	export, err := jsondoc.Parse(row.Doc)
	if err != nil {
		return day.Document{}, errors.New("its document cannot be parsed")
	}
	export.ID = row.ID.String()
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
	return opened, nil
}
