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
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/keys"
)

type runResult struct {
	DryRun bool            `json:"dryRun"`
	Purge  *purgeResult    `json:"purge"`
	Import *importResult   `json:"import"`
	Inbox  inbox.Filed     `json:"inbox"`
	Report *keys.Published `json:"report"` // nil if none was written
	Backup *backupResult   `json:"backup,omitempty"`

	hasInbox bool
}

func (a *app) runCommand() *cobra.Command {
	var flags nightlyFlags
	command := &cobra.Command{
		Use:   "run [--inbox DIR] [--source PLACE]...",
		Short: "Do one night's work: purge, import, back up and report",
		Long: `Run purges, imports what is new in the inbox and the sources, refreshes the
backup if you name one, and writes a signed report. A step that fails does not
hold up the others. A second run waits for the first.

An inbox is a folder that crumbs creates and manages. Files move to done/ once
their days are stored, or to failed/ with the reason beside them, and are
destroyed when they expire. A GPX file belongs to the employee whose id names
its folder, or to a match in the roster.

A source is a folder, s3://BUCKET/PREFIX or the URL of a Sync Gateway keyspace
that crumbs only reads. The report warns while it has expired or erased days.

The exit code is 1 if a step failed, else 4 if the report is not compliant, else
3 if a file failed.`,
		Example: `  crumbs run --inbox inbox
  crumbs run --inbox inbox --roster roster.csv --retry
  crumbs run --source s3://fleet-exports/phones --backup /mnt/backup/crumbs`,
		RunE: func(command *cobra.Command, _ []string) error {
			nightly, err := a.newNightly(command, &flags)
			switch {
			case err != nil:
				return err
			case a.isPreview():
				return a.previewRun(command.Context(), nightly)
			}
			return a.runOnce(command.Context(), nightly)
		},
	}
	flags.add(command)
	command.Flags().BoolVar(&flags.Retry, "retry", false, "read the files in failed/ again")
	return command
}

func (a *app) runOnce(ctx context.Context, nightly *pipeline.Nightly) error {
	return a.withDB(ctx, nightly.OpenDatabase, func(db *pg.DB) error {
		onWait := func() { fmt.Fprintln(a.stderr, "Another run is in progress; waiting for it to end.") }
		return db.WithJobLock(ctx, ledger.Run, onWait, func() error {
			night, err := nightly.Run(ctx, db)
			return cmp.Or(err, a.show(newRunResult(nightly, &night, false)))
		})
	})
}

func (a *app) previewRun(ctx context.Context, nightly *pipeline.Nightly) error {
	preview := func(db *pg.DB) error {
		night, err := nightly.Preview(ctx, db)
		return cmp.Or(err, a.show(newRunResult(nightly, &night, true)))
	}
	if err := a.withDB(ctx, nightly.OpenForPreview, preview); !errors.Is(err, pipeline.ErrFirstRun) {
		return err
	}
	fmt.Fprintln(a.stderr, "There is no database yet; the first run creates it.")
	return preview(nil)
}

func newRunResult(nightly *pipeline.Nightly, night *pipeline.Night, dryRun bool) *runResult {
	r := &runResult{
		DryRun: dryRun, Purge: newPurgeResult(&night.Purged, dryRun), Import: newImportResult(&night.Imported, dryRun),
		Inbox: night.Filed, Report: night.Report, hasInbox: nightly.Inbox != "",
	}
	if night.Backup != nil {
		r.Backup = &backupResult{*night.Backup}
	}
	return r
}

func (r *runResult) verdict() error {
	if r.Report != nil && !r.Report.Compliant {
		return errNotCompliant
	} else if len(r.Import.Problems) > 0 {
		return errSomeRejected
	}
	return nil
}

func (r *runResult) write(w io.Writer) {
	r.Purge.write(w)
	if r.Import.Files.Total > 0 {
		fmt.Fprintln(w)
		// Phones bring expired days every night, so a run gives no advice on keeping them.
		r.Import.writeCounts(w)
		writeProblems(w, r.Import.Problems)
		fmt.Fprintln(w)
	}
	if r.hasInbox && (r.Report != nil || r.Inbox != inbox.Filed{}) {
		fieldLine(w, "Inbox", "%s to done/, %s to failed/, %s waiting", counted(r.Inbox.Done, "file"), grouped(r.Inbox.Failed), grouped(r.Inbox.Waiting))
	}
	if r.Backup != nil {
		r.Backup.write(w)
	}
	if r.Report != nil {
		reportResult{r.Report}.write(w)
	}
}
