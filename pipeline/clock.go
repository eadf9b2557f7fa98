package pipeline

import (
	"context"
	"time"

	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/pipeline/verify"
)

// checkedKinds are entries that only a command makes which has passed CheckClock.
// One such as `crumbs get` leaves must not vouch for the clock that dated it.
var checkedKinds = []ledger.Kind{
	ledger.Write, ledger.Import, ledger.Purge, ledger.Run, ledger.Erasure, ledger.HoldReleased, ledger.PolicyChanged, ledger.ClockTrusted,
}

// CheckClock comes before any work that depends on the time. It gives a
// ledger.ErrClock if the clock is in doubt, or with trust set records the doubt.
// Should the clock jump later, the work fails at its next step and onJump is told.
func CheckClock(ctx context.Context, db *pg.DB, trust bool, onJump func(error)) error {
	clock, err := readClock(ctx, db)
	if err != nil {
		return err
	}
	// The clock is right, so only a command that no clock stops can have left an entry in the future.
	if clock.Check() == nil && clock.LatestOfAll.Sub(clock.Database) > ledger.ClockTolerance {
		if err := verify.CorrectTimes(ctx, db); err != nil {
			return err
		}
	}
	if trust {
		if doubt := clock.Doubt(); doubt != (ledger.Doubt{}) {
			_, err = db.Record(ctx, ledger.Event{Kind: ledger.ClockTrusted, Doubt: doubt})
		}
		return err
	}
	db.WatchClock(clock.Database, func(ctx context.Context) error {
		later, err := readClock(ctx, db)
		if err != nil {
			return err
		}
		if err = later.Check(); err != nil {
			onJump(err)
		}
		return err
	})
	return clock.Check()
}

// CheckAgainstHost is the part of CheckClock that needs no ledger, and so can
// come before a database is created or migrated.
func CheckAgainstHost(database time.Time) error {
	return ledger.Clock{Database: database, Host: time.Now()}.Check()
}

func readClock(ctx context.Context, db *pg.DB) (ledger.Clock, error) {
	clock, err := db.ReadClock(ctx, checkedKinds)
	clock.Host = time.Now()
	return clock, err
}
