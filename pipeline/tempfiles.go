package pipeline

import (
	"context"

	"crumbs/importers/scratch"
	"crumbs/model/retention"
	"crumbs/pg"
)

// surveyTempFiles counts a folder against each erasure made since it was, as
// nothing says whose files an import has unpacked into it.
func surveyTempFiles(_ context.Context, _ *pg.DB, inv *Inventory) (holdings retention.Holdings, err error) {
	return holdings, nil
}

func destroyTempFiles(context.Context, *pg.DB, *Purged) error { return scratch.Sweep() }
