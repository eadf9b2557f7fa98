package pipeline

import (
	"context"
	"errors"
	"fmt"

	"crumbs/pg"
	"crumbs/pipeline/inbox"
)

// OpenDatabase opens the database of a run. It creates one only for a new inbox, or for a run
// without an inbox that names its database. An existing database is opened even if the inbox
// cannot be used, so that its purge still runs.
func (n *Nightly) OpenDatabase(ctx context.Context, at pg.Location) (*pg.DB, error) {
	return n.open(ctx, at, pg.OpenOrCreate)
}

// ErrFirstRun says that there is no database, and that a run would create it.
var ErrFirstRun = errors.New("the first run creates the database")

// OpenForPreview is OpenDatabase that gives ErrFirstRun where that would create one.
func (n *Nightly) OpenForPreview(ctx context.Context, at pg.Location) (*pg.DB, error) {
	return n.open(ctx, at, func(ctx context.Context, at pg.Location) (*pg.DB, error) {
		db, err := pg.Open(ctx, at)
		if errors.Is(err, pg.ErrNoDatabase) {
			err = ErrFirstRun
		}
		return db, err
	})
}

func (n *Nightly) open(ctx context.Context, at pg.Location, orCreate func(context.Context, pg.Location) (*pg.DB, error)) (*pg.DB, error) {
	if n.Inbox == "" && n.NamesDatabase {
		return orCreate(ctx, at)
	} else if n.Inbox == "" {
		return pg.Open(ctx, at)
	}
	marker, unusable := inbox.Inspect(n.Inbox)
	if marker == nil && unusable == nil {
		return orCreate(ctx, at)
	}
	db, err := pg.Open(ctx, at)
	switch {
	case !errors.Is(err, pg.ErrNoDatabase):
		return db, err
	case unusable != nil:
		return nil, unusable
	}
	// Not wrapped: the usual advice, to create a database, would be wrong.
	return nil, fmt.Errorf("%s is %w: it belongs to database %s, and there is %s; check --data-dir and --database-url",
		n.Inbox, inbox.ErrRefused, marker.Database, err.Error())
}
