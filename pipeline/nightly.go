package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"crumbs/importers/bucket"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backup"
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/inboxes"
	"crumbs/pipeline/ingest"
	"crumbs/pipeline/keys"
	"crumbs/pipeline/sources"
	"crumbs/pipeline/verify"
	"crumbs/reports"
)

// Nightly is one night's work on an inbox and on sources.
type Nightly struct {
	Inbox   string // may be empty
	Sources []sources.Source
	// NamesDatabase says that a flag or setting chose the database. A run with neither that nor an
	// inbox may have lost its settings, so it must not create an empty database and certify it.
	NamesDatabase bool
	inbox.Choice
	// Options is called after the purge, so that a bad roster cannot hold that up.
	Options            func() (ingest.Options, error)
	ReportDir, KeyPath string
	Version            reports.Version
	Backup             *BackupTarget // may be nil
}

// Night is what a run did.
type Night struct {
	Purged   Purged // its Files take in both sweeps
	Imported ingest.Summary
	// InSources are those of Imported.Problems that lie in sources. They come last in that list.
	InSources []ingest.Problem
	Filed     inbox.Filed
	Report    *keys.Published   // nil if none was written
	Backup    *backup.Refreshed // nil if none was refreshed
}

// Run purges, imports, sweeps and reports. It goes on after a step that fails,
// and gives the errors of all. The caller holds the job lock of ledger.Run.
func (n *Nightly) Run(ctx context.Context, db *pg.DB) (night Night, err error) {
	var failures []error
	step := func(name string, work func() error) {
		if ctx.Err() != nil {
			return
		}
		if err := work(); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	step("purge", func() (err error) {
		night.Purged, err = Purge(ctx, db)
		return err
	})
	// With the wrong inbox this may be the wrong database, which no report must certify.
	if box, err := n.openInbox(ctx, db); err != nil {
		failures = append(failures, err)
	} else {
		if box != nil {
			defer box.Close()
			step("import", func() error { return n.importInbox(ctx, db, box, &night) })
		}
		for _, source := range n.Sources {
			step("import a source", func() error { return n.importSource(ctx, db, source, &night) })
		}
		step("sweep", func() error { return night.sweep(ctx, db) })
		if n.Backup != nil {
			step("backup", func() error { return night.refresh(ctx, db, n.Backup) })
		}
		step("report", func() (err error) {
			night.Report, err = n.report(ctx, db)
			return err
		})
		// The report names a ledger entry. The backups get it too, or a restored database would
		// contradict the report.
		step("backup", func() error { return backup.SaveLedger(ctx, db) })
		if failures == nil {
			step("record the run", func() error { return n.noteRun(ctx, db, box) })
		}
	}
	return night, recordEnd(ctx, db, ledger.Event{Kind: ledger.Run}, cmp.Or(ctx.Err(), errors.Join(failures...)))
}

// openInbox gives nil for a run without one.
func (n *Nightly) openInbox(ctx context.Context, db *pg.DB) (*inbox.Inbox, error) {
	if err := backup.RefuseDrill(ctx, db); err != nil || n.Inbox == "" {
		return nil, err
	}
	return inbox.OpenOrCreate(n.Inbox, db.ID)
}

func (night *Night) refresh(ctx context.Context, db *pg.DB, target *BackupTarget) error {
	refreshed, err := Backup(ctx, db, target)
	if err == nil {
		night.Backup = &refreshed
	}
	return err
}

func (n *Nightly) importInbox(ctx context.Context, db *pg.DB, box *inbox.Inbox, night *Night) error {
	if err := db.AddInbox(ctx, box.ID, box.Path); err != nil {
		return err
	}
	options, err := n.Options()
	if err != nil {
		return err
	}
	if err := night.reimport(ctx, db, box, &options); err != nil {
		return err
	}
	return night.take(ctx, db, &options, func(rules *retention.Rules) (*inbox.Intake, error) { return box.Take(ctx, rules, n.Choice) })
}

func (n *Nightly) importSource(ctx context.Context, db *pg.DB, source sources.Source, night *Night) error {
	options, err := n.Options()
	if err != nil {
		return err
	}
	imported, err := source.Import(ctx, db, options)
	night.addFromSource(&imported)
	return recordEnd(ctx, db, ledger.Event{Kind: ledger.Import, Tally: &imported.Tally}, err)
}

func (night *Night) addFromSource(imported *ingest.Summary) {
	before := len(night.Imported.Problems)
	night.Imported.Add(imported)
	night.InSources = append(night.InSources, night.Imported.Problems[before:]...)
}

func (n *Nightly) noteRun(ctx context.Context, db *pg.DB, box *inbox.Inbox) (err error) {
	if box != nil {
		err = db.NoteInboxRun(ctx, box.ID)
	}
	for _, source := range n.Sources {
		err = cmp.Or(err, db.NoteSourceRun(ctx, source.Name))
	}
	return err
}

// LastRun gives the time by which the inbox and every source have had a run without failures.
func (n *Nightly) LastRun(ctx context.Context, db *pg.DB) (time.Time, error) {
	ends, err := sources.LastRuns(ctx, db, n.Sources)
	if err != nil {
		return time.Time{}, err
	}
	if n.Inbox != "" {
		end, err := inboxes.LastRun(ctx, db, n.Inbox)
		if err != nil {
			return time.Time{}, err
		}
		ends = append(ends, end)
	}
	return slices.MinFunc(ends, time.Time.Compare), nil
}

// take imports the files that choose gives, and moves them.
func (night *Night) take(ctx context.Context, db *pg.DB, options *ingest.Options, choose func(*retention.Rules) (*inbox.Intake, error)) error {
	rules, err := db.Rules(ctx)
	if err != nil {
		return err
	}
	intake, err := choose(rules)
	if err != nil {
		return err
	}
	if !intake.IsEmpty() {
		var imported ingest.Summary
		imported, err = inboxes.Import(ctx, db, intake, *options)
		imported.Add(&intake.Refused)
		night.Imported.Add(&imported)
		err = recordEnd(ctx, db, ledger.Event{Kind: ledger.Import, Tally: &imported.Tally}, err)
	}
	// The files are moved even after an error, so that no run has to read again what this one
	// finished.
	return cmp.Or(err, db.WithInboxLock(context.WithoutCancel(ctx), func(rules *retention.Rules) error {
		filed, err := intake.File(rules)
		night.Filed = inbox.Filed{Done: night.Filed.Done + filed.Done, Failed: night.Filed.Failed + filed.Failed, Waiting: filed.Waiting}
		return err
	}))
}

func (night *Night) sweep(ctx context.Context, db *pg.DB) error {
	if err := verify.RequireHolds(ctx, db); err != nil {
		return err
	}
	files, err := inboxes.Sweep(ctx, db)
	files.Destroyed += night.Purged.Files.Destroyed
	night.Purged.Files = files
	return err
}

func (n *Nightly) report(ctx context.Context, db *pg.DB) (*keys.Published, error) {
	signer, err := keys.NewSigner(ctx, db, n.KeyPath)
	if err != nil {
		return nil, err
	}
	report, err := Report(ctx, db, nil, nil)
	if err != nil {
		return nil, err
	}
	report.Version = n.Version
	name := report.MadeAt.Format("audit-20060102T150405Z.html")
	if bucket.IsURL(n.ReportDir) {
		return signer.Upload(ctx, &report, reports.HTML, n.ReportDir, name)
	}
	if err := os.MkdirAll(n.ReportDir, 0o700); err != nil {
		return nil, fmt.Errorf("make the folder of reports: %w", err)
	}
	dir, err := filepath.Abs(n.ReportDir)
	if err == nil {
		err = db.AddReportFolder(ctx, dir)
	}
	if err != nil {
		return nil, err
	}
	return signer.Publish(&report, reports.HTML, filepath.Join(n.ReportDir, name))
}
