package backfill_test

import (
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
)

func TestABackfillHandsItsBatchBackWhenTheClockJumps(t *testing.T) {
	t.Parallel()
	c := clitest.ExternalWithClock(t)
	c.Env = []string{"CRUMBS_TRUST_CLOCK=false"}
	c.Import(0, c.WriteJSON("first.jsonl", clitest.Day("E-1", 2, 3)))
	file := c.WriteJSON("a.jsonl", clitest.Day("E-2", 2, 3))

	// The batch waits for this lock just before it reads the rules.
	blocker, unblock := c.Connect()
	if _, err := blocker.Exec(t.Context(), `BEGIN; LOCK TABLE crumbs.unfinished_writes IN SHARE MODE`); err != nil {
		t.Fatal(err)
	}
	ended := make(chan clitest.Result, 1)
	go func() { ended <- c.Run("backfill", file) }()
	for len(ended) == 0 && len(c.SQL(`SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'crumbs.unfinished_writes'::regclass`)) == 0 {
		time.Sleep(20 * time.Millisecond)
	}
	c.Clock.SetOffset(365 * 24 * time.Hour)
	unblock()
	result := <-ended
	if result.Says(t, "the clock is in doubt"); result.Code != 1 {
		t.Errorf("exit code %d", result.Code)
	}

	c.Clock.SetOffset(0)
	if c.Expect(0, "backfill", file); len(c.IDs()) != 2 {
		t.Errorf("stored: %q", c.IDs())
	}
}
