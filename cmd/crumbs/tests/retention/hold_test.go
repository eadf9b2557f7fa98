package retention_test

import (
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

func TestABackfillUnderAHold(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	inside := []day.Document{clitest.Day("E-1", 400, 3), clitest.Day("E-2", 300, 3)}
	phone := c.WritePhone("a.cblite2", append(inside, clitest.Day("E-1", 401, 3), clitest.Day("E-1", 299, 3))...)
	c.Expect(0, "migrate")
	c.Expect(0, "hold", "add", "--everyone", "--case", "backfill", "--from", clitest.Ago(400).String(), "--to", clitest.Ago(300).String())
	c.Import(0, phone)
	c.Expect(0, "purge")
	wantIDs(c, inside...)

	if hidden := c.Expect(0, "get", "E-1", "--all"); hidden.Stdout != "" || !strings.Contains(hidden.Stderr, "--include-held") {
		t.Errorf("got %s", hidden.Output())
	}
	c.Expect(0, "get", "E-1", "--all", "--include-held").Says(t, inside[0].ID.String())
	c.Expect(0, "hold", "list").Says(t, "backfill", "(everyone)")
	c.Expect(1, "hold", "release", "--case", "another")
	c.Expect(0, "hold", "release", "--case", "backfill", "--dry-run").Says(t, "will destroy 2 expired days")
	c.Expect(0, "purge").Says(t, "Destroyed 0")
	c.Expect(0, "hold", "release", "--case", "backfill").Says(t, "will destroy 2 expired days")
	c.Expect(0, "report")
	c.Expect(0, "purge").Says(t, "Destroyed 2")
	c.Expect(0, "report")
	c.Expect(0, "verify")
}

func TestAHoldAddedDuringAPurgeLosesNothingThatWasStillThere(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	kept := []day.Document{clitest.Day("E-1", 41, 3), clitest.Day("E-1", 40, 3)}
	storeExpired(c, append(kept, clitest.Day("E-2", 41, 3), clitest.Day("E-2", 40, 3)))
	conn, _ := c.Connect()
	execute(t, conn, `BEGIN; LOCK `+partition(41)+`, `+partition(40)+` IN ACCESS SHARE MODE`)
	done := make(chan clitest.Result)
	go func() { done <- c.Run("purge") }()
	awaitLockWait(t, conn) // the purge has made its plan
	c.Expect(0, "hold", "add", "e-1", "--case", "C")
	execute(t, conn, `ROLLBACK`)
	if result := <-done; result.Code != 0 {
		c.Expect(0, "purge") // on a slow machine it ran out of patience first
	}
	wantIDs(c, kept...)
}

func TestAnErasedDayThatOutlastsItsHoldBecomesOverdue(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("Jose\u0301-1", 2, 3)))
	c.Expect(0, "policy", "set", "--grace", "1s", "--yes")
	c.Expect(0, "get", "JOSÉ-1", "--all").Says(t, `under the id "Jose\u0301-1"`)
	c.Expect(0, "hold", "add", "JOSÉ-1 ", "--case", "C").Says(t, "1 stored day")
	c.Expect(0, "erase", "josé-1", "--yes").Says(t, "Kept by a hold: 1 day")
	c.Expect(0, "hold", "release", "--case", "C")
	time.Sleep(1100 * time.Millisecond)
	c.Expect(4, "report").Says(t, "overdue now")
	c.Expect(0, "purge").Says(t, "1 erased day")
	c.Expect(4, "report").Says(t, "kept too long")
	c.Expect(0, "verify")
}

func TestAnErasureWaitsForAHoldAndBarsImports(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	held, other := clitest.Day("Ä-1", 9, 3), clitest.Day("Ä-10", 2, 3)
	c.Import(0, c.WriteJSON("a.jsonl", held, other, clitest.Day("Ä-1", 2, 3), clitest.Day("ä-1", 3, 3)))
	c.Expect(0, "hold", "add", "Ä-1", "--case", "C", "--to", clitest.Ago(5).String())

	if got := clitest.JSON[erased](c, 0, "erase", "ä-1"); got.Days != 2 || len(got.HeldDates) != 1 || got.Receipt != "" || len(c.IDs()) != 4 {
		t.Errorf("the preview gave %+v", got)
	}
	got := clitest.JSON[erased](c, 0, "erase", "ä-1", "--yes")
	wantIDs(c, held, other)
	c.Expect(0, "verify", "--receipt", got.Receipt).Says(t, "2 days destroyed, 1 kept by a hold")
	c.Expect(4, "verify", "--receipt", "1"+got.Receipt)

	if again := c.Import(0, "a.jsonl").Documents.Outcomes; again["erased"] != 3 {
		t.Errorf("got %v", again)
	}
	c.Expect(0, "hold", "release", "--case", "C").Says(t, "1 erased day")
	c.Expect(0, "purge").Says(t, "1 erased day")
	later := clitest.Day("Ä-1", -2, 3)
	c.Import(0, "a.jsonl", c.WriteJSON("b.jsonl", later))
	wantIDs(c, other, later)
	c.Expect(0, "verify").Says(t, "5 stored - 0 purged - 3 erased")
}
