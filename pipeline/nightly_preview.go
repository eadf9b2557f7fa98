package pipeline

import (
	"context"
	"errors"
	"io/fs"

	"crumbs/pg"
	"crumbs/pipeline/backup"
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/inboxes"
	"crumbs/pipeline/ingest"
	"crumbs/pipeline/keys"
)

// Preview counts what Run would do, and gives the errors that it can foresee. It
// changes nothing. db is nil if there is no database yet.
func (n *Nightly) Preview(ctx context.Context, db *pg.DB) (night Night, err error) {
	options, err := n.Options()
	if err != nil {
		return night, err
	}
	options.DryRun = true
	var failures []error
	if db != nil {
		if err := backup.RefuseDrill(ctx, db); err != nil {
			return night, err
		}
		night.Purged, err = PreviewPurge(ctx, db, nil)
		failures = append(failures, err, n.previewInbox(ctx, db, options, &night), n.checkKey(ctx, db))
	}
	for _, source := range n.Sources {
		imported, err := source.Import(ctx, db, options)
		night.addFromSource(&imported)
		failures = append(failures, err)
	}
	return night, errors.Join(failures...)
}

func (n *Nightly) previewInbox(ctx context.Context, db *pg.DB, options ingest.Options, night *Night) error {
	if n.Inbox == "" {
		return nil
	}
	box, err := inbox.Open(n.Inbox, db.ID)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the run would make it
	} else if err != nil {
		return err
	}
	defer box.Close()
	rules, err := db.Rules(ctx)
	if err != nil {
		return err
	}
	intake, err := box.Take(ctx, rules, n.Choice)
	if err != nil {
		return err
	}
	night.Imported, err = inboxes.Import(ctx, db, intake, options)
	night.Imported.Add(&intake.Refused)
	night.Filed = intake.WouldFile()
	return err
}

func (n *Nightly) checkKey(ctx context.Context, db *pg.DB) error {
	listing, err := keys.List(ctx, db, n.KeyPath)
	return errors.Join(err, listing.Host.Refusal())
}
