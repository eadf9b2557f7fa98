package pipeline_test

import (
	"context"
	"testing"

	"crumbs/pg"
	"crumbs/pg/pgtest"
	"crumbs/pipeline"
)

func TestLastRunFailsWhenItsQueryDoes(t *testing.T) {
	db, err := pg.OpenOrCreate(t.Context(), pg.Location{URL: pgtest.NewClock(t).URL()})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	night := pipeline.Nightly{Inbox: t.TempDir()}
	if last, err := night.LastRun(stopped, db); err == nil {
		t.Errorf("got the time %v and no error", last)
	}
}
