package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/backup"
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/ingest"
)

type runResult struct {
	Purge  purgeResult         `json:"purge"`
	Import *importResult       `json:"import"`
	Inbox  inbox.Filed         `json:"inbox"`
	Report *pipeline.Published `json:"report"` // nil if none was written
	Backup *backup.Refreshed   `json:"backup,omitempty"`

	hasInbox  bool
	inSources []ingest.Problem
}

func (a *app) runCommand() *cobra.Command {
	var flags nightlyFlags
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
		RunE: func(command *cobra.Command, _ []string) error { return a.runOnce(command.Context(), &flags) },
	}
	flags.add(command)
	command.Flags().BoolVar(&flags.Retry, "retry", false, "read the files in failed/ again")
	return command
}

func (a *app) runOnce(ctx context.Context, flags *nightlyFlags) error {
	night, err := a.newNightly(flags)
	if err != nil {
		return err
	}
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
	return &runResult{
		purgeResult{Purged: night.Purged}, newImportResult(&night.Imported, false), night.Filed, night.Report, night.Backup,
		nightly.Inbox != "", night.InSources,
	}, err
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
