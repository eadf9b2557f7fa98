// Package pipeline holds crumbs' jobs. Each takes an open database and gives a
// result for a command to show.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"time"

	"crumbs/importers/source"
	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/pipeline/ingest"
)

// ErrNothingToImport says that no file was one of ours.
var ErrNothingToImport = errors.New("found nothing to import: no GPX file, phone database or JSON export among the paths given")

// Import runs the import pipeline and records its outcome.
func Import(ctx context.Context, db *pg.DB, inputs iter.Seq[source.Input], options ingest.Options) (ingest.Summary, error) {
	summary, err := ingest.Run(ctx, db, inputs, options)
	if options.DryRun {
		return summary, err
	}
	_, err = recordEnd(ctx, db, ledger.Event{Kind: ledger.Import, Tally: &summary.Tally}, err)
	return summary, err
}

// recordEnd writes a job's last entry, even if the job was interrupted, and
// gives back the job's own error before any other.
func recordEnd(ctx context.Context, db *pg.DB, event ledger.Event, jobErr error) (ledger.Head, error) {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	event.Failed = jobErr != nil
	head, err := db.Record(ctx, event)
	return head, cmp.Or(jobErr, err)
}
