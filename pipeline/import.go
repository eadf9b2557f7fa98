// Package pipeline holds crumbs' jobs. Each takes an open database and gives a
// result for a command to show.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"crumbs/importers/gateway"
	"crumbs/importers/source"
	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/pipeline/ingest"
	"crumbs/pipeline/inputs"
)

// ErrNothingToImport says that no file was one of ours.
var ErrNothingToImport = errors.New("found nothing to import: no GPX file, phone database or JSON export among the paths given")

// StdinPath is the path that stands for standard input.
const StdinPath = "-"

// Import reads what is at and below paths, and records the outcome.
func Import(ctx context.Context, db *pg.DB, paths []string, stdin io.Reader, options ingest.Options) (ingest.Summary, error) {
	summary, err := importFiles(ctx, db, paths, stdin, options)
	for _, path := range paths {
		if err == nil && gateway.IsURL(path) {
			var pulled ingest.Summary
			pulled, err = importGateway(ctx, db, path, options)
			summary.Add(&pulled)
		}
	}
	if options.DryRun {
		return summary, err
	}
	return summary, recordEnd(ctx, db, ledger.Event{Kind: ledger.Import, Tally: &summary.Tally}, err)
}

func importFiles(ctx context.Context, db *pg.DB, paths []string, stdin io.Reader, options ingest.Options) (ingest.Summary, error) {
	var unlisted error
	named := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == StdinPath })
	summary, err := ingest.Run(ctx, db, func(yield func(source.Input) bool) {
		if len(named) == len(paths) || yield(source.Stream("standard input", stdin)) {
			inputs.Walk(ctx, named, &unlisted)(yield)
		}
	}, options)
	return summary, cmp.Or(err, unlisted)
}

func importGateway(ctx context.Context, db *pg.DB, url string, options ingest.Options) (ingest.Summary, error) {
	from, err := gateway.Parse(url)
	if err != nil {
		return ingest.Summary{}, err
	}
	return ingest.Pull(ctx, db, from, options)
}

// recordEnd writes a job's last entry, even if the job was interrupted, and
// gives back the job's own error before any other.
func recordEnd(ctx context.Context, db *pg.DB, event ledger.Event, jobErr error) error {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	event.Failed = jobErr != nil
	_, err := db.Record(ctx, event)
	return cmp.Or(jobErr, err)
}
