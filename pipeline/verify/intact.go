package verify

import (
	"context"

	"crumbs/model/retention"
	"crumbs/pg"
)

// IsIntact reports whether a row is as crumbs wrote it.
func IsIntact(rules *retention.Rules, row pg.StoredRow) bool {
	_, err := checkRow(rules, row)
	return err == nil
}

// NoteIntact records that the caller has found every row of these groups intact, so that the
// next check skips them.
func NoteIntact(ctx context.Context, db *pg.DB, groups []pg.RowGroup) error {
	if len(groups) == 0 {
		return nil
	}
	var c check
	err := db.Snapshot(ctx, func(view *pg.View) (err error) {
		c.rules = view.Rules
		c.checked, err = view.Checked(ctx)
		return err
	})
	if err != nil || c.checked.KeyChanged {
		return err
	}
	for _, group := range groups {
		c.checked.RowGroups[c.tokenOf(group)] = true
	}
	return db.SaveChecked(ctx, c.checked.RowGroups)
}
