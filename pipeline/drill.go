package pipeline

import (
	"context"

	"crumbs/model/retention"
	"crumbs/pg"
)

// surveyOriginal keeps a drill from completing an erasure of its own. The database that
// it was restored from goes on, with the inboxes and backups, and never hears of it.
func surveyOriginal(ctx context.Context, db *pg.DB, inv *Inventory) (holdings retention.Holdings, err error) {
	restoredAt, tookOver, err := db.LastRestore(ctx)
	if !restoredAt.IsZero() && !tookOver {
		for _, person := range inv.Rules.ErasedAfter(restoredAt) {
			holdings.Note(person, retention.Remains{Unknown: 1})
		}
	}
	return holdings, err
}
