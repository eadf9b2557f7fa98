package ingest

import (
	"cmp"
	"context"
	"os"

	"crumbs/importers/scratch"
	"crumbs/pg"
)

// RecordedSpace gives temporary space in a folder, which a purge finds as it does an import's.
func RecordedSpace(ctx context.Context, db *pg.DB, parent string) *scratch.Space {
	return &scratch.Space{Parent: parent, OnCreate: recordTempFolder(ctx, db, false)}
}

// recordTempFolder has the database know of the run's temporary folder for as
// long as it exists, so that a purge finds it if the run is killed.
func recordTempFolder(ctx context.Context, db *pg.DB, dryRun bool) func(path string) (forget func() error, err error) {
	return func(path string) (func() error, error) {
		host, err := os.Hostname()
		parent, unseen := scratch.ParentOf(path)
		folder := pg.TempFolder{Host: host, Path: path, Parent: string(parent)}
		if err = cmp.Or(err, unseen); err == nil {
			err = db.AddTempFolder(ctx, folder)
		}
		if dryRun && pg.IsServerTrouble(err) {
			return nil, nil // a dry run works on a read-only database too
		}
		return func() error { return db.RemoveTempFolder(context.WithoutCancel(ctx), folder) }, err
	}
}
