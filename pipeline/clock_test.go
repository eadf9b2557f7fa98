package pipeline_test

import (
	"errors"
	"testing"
	"time"

	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/pg/pgtest"
	"crumbs/pipeline"
)

func TestAJobStopsWhenTheClockJumpsAfterItsCheck(t *testing.T) {
	ctx, clock := t.Context(), pgtest.NewClock(t)
	db, err := pg.OpenOrCreate(ctx, pg.Location{URL: clock.URL()})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var told error
	if err := pipeline.CheckClock(ctx, db, false, func(jump error) { told = jump }); err != nil {
		t.Fatal(err)
	}
	clock.SetOffset(365 * 24 * time.Hour)
	if _, err := pipeline.Purge(ctx, db); !errors.Is(err, ledger.ErrClock) || !errors.Is(told, ledger.ErrClock) {
		t.Errorf("the purge gave %v, and told %v", err, told)
	}
	if _, err := db.LastEntry(ctx, ledger.Purge); !errors.Is(err, pg.ErrNoEntry) {
		t.Errorf("an entry with the wrong time got in (%v)", err)
	}
}
