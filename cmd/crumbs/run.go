package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/backup"
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/ingest"
	"crumbs/pipeline/keys"
)

type runResult struct {
	DryRun bool              `json:"dryRun"`
	Purge  purgeResult       `json:"purge"`
	Import *importResult     `json:"import"`
	Inbox  inbox.Filed       `json:"inbox"`
	Report *keys.Published   `json:"report"` // nil if none was written
	Backup *backup.Refreshed `json:"backup,omitempty"`

	hasInbox  bool
	inSources []ingest.Problem
}

func (a *app) runCommand() *cobra.Command {
	var (
		flags  nightlyFlags
		dryRun bool
	)
	command := &cobra.Command{
		Use:   "run [--inbox DIR] [--source PLACE]...",
		Short: "Do one night's work: purge, import, sweep the inbox and report",
		Long: `Run purges, imports what has arrived in the inbox, destroys the files there that
have expired, and writes a signed report. A step that fails does not hold up the
others, and a second run waits for the first.

The first run creates the inbox. A GPX file belongs to the employee whose id
names its folder, or to a match in the roster. Files move to done/ once their
days are stored, or to failed/ with the reason beside them.

A source is a folder, s3://BUCKET/PREFIX or the URL of a Sync Gateway keyspace.
crumbs imports what is new there and changes nothing. The report warns while a
source holds days that have expired or were erased.

The exit code is 1 if a step failed, else 4 if the report is not compliant, else
3 if a file failed.`,
		Example: `  crumbs run --inbox inbox
  crumbs run --inbox inbox --roster roster.csv --retry
  crumbs run --source s3://fleet-exports/phones --report-dir s3://fleet-audits/crumbs`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			night, err := a.newNightly(&flags)
			switch {
			case err != nil:
				return err
			case dryRun:
				return a.previewRun(command.Context(), night)
			}
			return a.runOnce(command.Context(), night)
		},
	}
	flags.add(command)
	command.Flags().BoolVar(&flags.Retry, "retry", false, "read the files in failed/ again")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "read and count, and check the signing key, but change nothing and make no report")
	return command
}

func (a *app) runOnce(ctx context.Context, night *pipeline.Nightly) error {
	return a.withDB(ctx, night.OpenDatabase, func(db *pg.DB) error {
		onWait := func() { fmt.Fprintln(a.stderr, "Another run is in progress; waiting for it to end.") }
		return db.WithJobLock(ctx, ledger.Run, onWait, func() error {
			result, err := runNight(ctx, db, night)
			switch err = cmp.Or(err, show(a, result, result.write)); {
			case err != nil:
				return err
			case !result.Report.Compliant:
				return errNotCompliant
			case len(result.Import.Problems) > 0:
				return errSomeRejected
			}
			return nil
		})
	})
}

func runNight(ctx context.Context, db *pg.DB, nightly *pipeline.Nightly) (*runResult, error) {
	night, err := nightly.Run(ctx, db)
	return newRunResult(nightly, &night, false), err
}

func (a *app) previewRun(ctx context.Context, nightly *pipeline.Nightly) error {
	preview := func(db *pg.DB) error {
		night, err := nightly.Preview(ctx, db)
		result := newRunResult(nightly, &night, true)
		if err = cmp.Or(err, show(a, result, result.write)); err == nil && len(result.Import.Problems) > 0 {
			return errSomeRejected
		}
		return err
	}
	if err := a.withDB(ctx, nightly.OpenForPreview, preview); !errors.Is(err, pipeline.ErrFirstRun) {
		return err
	}
	fmt.Fprintln(a.stderr, "There is no database yet; the first run creates it.")
	return preview(nil)
}

func newRunResult(nightly *pipeline.Nightly, night *pipeline.Night, dryRun bool) *runResult {
	return &runResult{
		DryRun: dryRun, Purge: purgeResult{DryRun: dryRun, Purged: night.Purged}, Import: newImportResult(&night.Imported, dryRun),
		Inbox: night.Filed, Report: night.Report, Backup: night.Backup,
		hasInbox: nightly.Inbox != "", inSources: night.InSources,
	}
}

func (r *runResult) write(w io.Writer) {
	if r.DryRun {
		fmt.Fprintln(w, "This is a dry run, and nothing was changed.")
	}
	r.Purge.write(w)
	if r.Import.Files.Total > 0 {
		fmt.Fprintln(w)
		// Phones bring expired days every night, so a run gives no advice on keeping them.
		r.Import.writeCounts(w)
		writeProblems(w, r.Import.Problems)
		fmt.Fprintln(w)
	}
	if r.Report == nil && r.Inbox == (inbox.Filed{}) {
		return
	}
	if r.hasInbox {
		fmt.Fprintf(w, "Inbox:       %s to done/, %s to failed/, %s waiting\n",
			counted(r.Inbox.Done, "file"), grouped(r.Inbox.Failed), grouped(r.Inbox.Waiting))
	}
	if r.Backup != nil {
		writeRefreshed(w, r.Backup)
	}
	if r.Report != nil {
		writePublished(w, r.Report)
	}
}
