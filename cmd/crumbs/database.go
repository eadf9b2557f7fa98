package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"crumbs/pg"
	"crumbs/pg/private"
	"crumbs/pipeline"
)

const reconnectPause = time.Second

func (a *app) dataFolder() (string, error) {
	if a.emptySetting != nil {
		return "", a.emptySetting
	}
	if a.dataDir != "" {
		return filepath.Abs(a.dataDir)
	}
	return private.DefaultDir()
}

func (a *app) location() (at pg.Location, err error) {
	if a.needsRightClock() && !a.trustClock {
		at.CheckTime = pipeline.CheckAgainstHost
	}
	if at.URL = a.databaseURL; at.URL != "" {
		return at, a.emptySetting
	}
	at.DataDir, err = a.dataFolder()
	return at, err
}

// opener is pg.Open or pg.OpenOrCreate.
type opener func(context.Context, pg.Location) (*pg.DB, error)

// withDB keeps the database open while work runs. If the command writes, it checks the clock first.
func (a *app) withDB(ctx context.Context, open opener, work func(*pg.DB) error) error {
	return a.connect(ctx, open, func(error) {}, work)
}

func (a *app) connect(ctx context.Context, open opener, onClockJump func(error), work func(*pg.DB) error) error {
	at, err := a.location()
	if err != nil {
		return err
	}
	db, err := open(ctx, at)
	if err != nil {
		return err
	}
	// A job that has lost its settings must not go on unnoticed in another database.
	if db.IsNew && db.Private() {
		fmt.Fprintf(a.stderr, "Created a new private database in %s.\n", at.DataDir)
	} else if db.IsNew {
		fmt.Fprintln(a.stderr, "Created a new schema crumbs in the database.")
	}
	if a.needsRightClock() {
		err = pipeline.CheckClock(ctx, db, a.trustClock, onClockJump)
	}
	if err == nil {
		err = a.guardAgainstRollback(ctx, db, work)
	}
	err = db.ExplainBusy(ctx, err)
	if db.ChangedRules() && ctx.Err() == nil {
		a.saveRules(ctx, db)
	}
	return cmp.Or(err, db.Close())
}

// stayConnected is withDB for work that can start over. Once it has reached the
// database, it waits for it to come back whenever it is lost. A jump of the clock
// interrupts the work, so that its batches are handed back and not counted as failed.
func (a *app) stayConnected(ctx context.Context, log *slog.Logger, open opener, work func(*pg.DB) error) error {
	for known := false; ; open = pg.Open {
		reached := false
		err := a.connect(ctx, open, a.abort, func(db *pg.DB) error {
			known, reached = true, true
			return work(db)
		})
		if !known || !pg.IsServerTrouble(err) {
			return err
		}
		if reached {
			log.Warn("waiting for the database", "error", err)
		}
		select {
		case <-time.After(reconnectPause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
