package retention_test

import (
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
	"crumbs/pg/pgtest"
)

func TestAPurgeLeavesNoByteEvenUnderAnOldSnapshot(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	survivor := marked("survivor", 5, 900)
	storeExpired(c,
		[]day.Document{marked("alone", 40, 900), expired(marked("small", 5, 2)), expired(marked("updated", 5, 500)), survivor},
		[]day.Document{expired(marked("updated", 5, 900))})
	old, _ := c.Connect()
	execute(t, old, `ANALYZE`)
	execute(t, old, `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1`)
	wantOnDisk(c, "alone", "small", "updated", "survivor")

	if got := clitest.JSON[purged](c, 0, "purge"); got.Expired != 3 {
		t.Errorf("got %+v", got)
	}
	wantGone(c, "alone", "small", "updated")
	wantOnDisk(c, "survivor")

	// This is the view of a pg_dump that took its snapshot before the purge and its locks after.
	if n := count(t, old, `crumbs.tracking t, jsonb_object_keys(doc->'tracking')`); n != 900 {
		t.Errorf("the old snapshot sees %d of the survivor's points", n)
	}
	execute(t, old, `ROLLBACK`)
	c.Expect(0, "verify")
}

func TestAPurgeAfterAServerCrashLeavesNoByte(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	c.Expect(0, "migrate")
	conn, disconnect := c.Connect()
	storeExpired(c, []day.Document{expired(marked("doomed", 5, 900)), marked("erased later", 5, 900), marked("survivor", 5, 900)})
	wantOnDisk(c, "doomed", "erased later")

	// The purge has copied the survivors to new files, and waits to record that.
	execute(t, conn, `BEGIN; SELECT FROM crumbs.ledger_head FOR UPDATE`)
	done := make(chan clitest.Result)
	go func() { done <- c.Run("purge") }()
	for deadline := time.Now().Add(time.Minute); count(t, conn, `pg_locks WHERE NOT granted`) == 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	c.SQL(`CHECKPOINT`)
	pgtest.KillServer(t, c.DataDir)
	if result := <-done; result.Code != 1 {
		t.Fatalf("the purge ended with %d: %s", result.Code, result.Output())
	}
	disconnect()

	c.Expect(0, "purge").Says(t, "1 expired day")
	wantGone(c, "doomed")
	c.Expect(0, "erase", marker("erased later"), "--yes")
	wantGone(c, "erased later")
	c.Expect(0, "verify").Says(t, "= 1 present")
}

// killImportBeforeItCommits leaves the days' bytes in their partitions, unseen by any query.
func killImportBeforeItCommits(c *clitest.Crumbs, docs ...day.Document) {
	conn, disconnect := c.Connect()
	defer disconnect()
	execute(c.T, conn, `BEGIN; LOCK crumbs.ledger IN SHARE MODE`)
	command := c.Command("import", c.WriteJSON("killed.jsonl", docs...))
	if err := command.Start(); err != nil {
		c.T.Fatal(err)
	}
	awaitLockWait(c.T, conn)
	if err := command.Process.Kill(); err != nil || command.Wait() == nil {
		c.T.Fatal("the import was not killed: ", err)
	}
	execute(c.T, conn, `ROLLBACK`)
}

func TestWhatARolledBackImportWroteIsDestroyedToo(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	survivors := []day.Document{marked("survivor", 5, 9), marked("survivor", 6, 9)}
	c.Import(0, c.WriteJSON("a.jsonl", survivors...))
	c.Expect(0, "hold", "add", marker("expired"), "--case", "C")
	killImportBeforeItCommits(c, expired(marked("expired", 5, 900)))
	killImportBeforeItCommits(c, marked("erased", 6, 900))
	c.Expect(0, "hold", "release", "--case", "C")
	wantOnDisk(c, "expired", "erased")
	wantIDs(c, survivors...)

	c.Expect(0, "purge")
	wantGone(c, "expired")
	c.Expect(0, "erase", marker("erased"), "--yes")
	wantGone(c, "erased")

	killImportBeforeItCommits(c, marked("cut short", 20, 900))
	wantOnDisk(c, "cut short")
	c.Expect(0, "policy", "set", "--retention-days", "14", "--yes")
	c.Expect(0, "purge")
	wantGone(c, "cut short")
	wantIDs(c, survivors...)
	c.Expect(0, "verify")
}

func TestAnErasureLeavesNoByteAndNoID(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	c.WritePhone("a.cblite2", marked("leaver", 1, 900), marked("leaver", 2, 3), marked("stayer", 1, 900))
	c.Import(0, "a.cblite2")
	c.Expect(0, "hold", "add", marker("leaver"), "--case", marker("case"))
	c.Expect(0, "get", marker("leaver"))
	c.Expect(0, "hold", "release", "--case", marker("case"))
	wantOnDisk(c, "leaver")

	c.Expect(0, "erase", strings.ToLower(marker("leaver")), "--yes")
	c.Import(0, "a.cblite2")
	wantGone(c, "leaver", "case")
	if files := traces(c, strings.ToLower(marker("leaver"))); len(files) > 0 {
		t.Errorf("the id as typed is in %v", files)
	}
	wantOnDisk(c, "stayer")
}

func TestExpiredDaysReachNoFileWithoutAHold(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	c.Expect(0, "migrate")
	c.Connect() // so that no shutdown tidies the WAL away
	c.Import(0, c.WriteJSON("a.jsonl", marked("old", 31, 900), expired(marked("early", 1, 900)), marked("live", 1, 900)))
	wantOnDisk(c, "live")
	wantGone(c, "old", "early")
}

func TestOnAnExternalServerTheTablesAreClean(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	storeExpired(c, []day.Document{expired(marked("external", 5, 900)), marked("external survivor", 5, 900)})
	admin := *c
	admin.URL = pgtest.Admin(t, c.URL)
	admin.DataDir = pgtest.ServerDir(t) + "/private-db/data/base/" + admin.SQL(`SELECT oid FROM pg_database WHERE datname = current_database()`)[0]
	admin.SQL(`ANALYZE`)
	wantOnDisk(&admin, "external")
	c.Expect(0, "purge")
	wantGone(&admin, "external")
	wantOnDisk(&admin, "external survivor")
}
