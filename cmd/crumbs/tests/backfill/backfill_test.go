package backfill_test

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestAloneItPrintsWhatImportPrints(t *testing.T) {
	t.Parallel()
	c, other := clitest.External(t), clitest.External(t)
	other.Dir = c.Dir
	c.WritePhone("in/phone.cblite2", clitest.Day("E-1", 2, 50), clitest.Day("E-1", 33, 50))
	c.Write("in/broken.gpx", []byte("not GPX"))
	c.Write("notes/readme.txt", []byte("nothing of ours"))
	inner := c.Write("cut.cblite2/db.sqlite3", []byte("SQLite format 3\x00"))
	full := filepath.Join(c.Dir, c.Write("empty.gpx", nil))
	for _, args := range [][]string{{"in", "--dry-run"}, {"in", full, "missing.gpx"}, {"notes"}, {"missing.gpx"}, {inner}} {
		equal(t, strings.Join(args, " "), c.Run(append([]string{"backfill"}, args...)...), other.Run(append([]string{"import"}, args...)...))
	}
	equal(t, "table", c.Table(), other.Table())
}

func TestWorkersUseTheBackfillsFlagsAndRoster(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	roster := "employee id,email,time zone\nTECH-000,first@example.com,Asia/Tokyo\n"
	for person := 1; person < people-1; person++ {
		roster += employee(person) + ",,\n"
	}
	args := append([]string{"--roster", c.Write("roster.csv", []byte(roster)), "--timezone", "America/Chicago"}, fleetArgs...)
	c.WritePhone("fleet/TECH-001/phone.cblite2", clitest.Day("TECH-001", 9, 50))
	c.Write("fleet/TECH-002/broken.gpx", []byte("not GPX"))
	want, table := importElsewhere(c, 3, args...)

	queueOnly(c, args...)
	check(t, os.Rename(filepath.Join(c.Dir, "roster.csv"), filepath.Join(c.Dir, "moved.csv")))
	wantNothingInTheClear(c)
	worker := startWorker(c)
	awaitAllBatches(c)
	wantNothingInTheClear(c)
	worker.signal(syscall.SIGTERM)
	worker.exits(0)
	if log := worker.output("stderr"); strings.Contains(log, "TECH-") {
		t.Errorf("the worker's log names an employee:\n%s", log)
	}

	args[1] = "moved.csv"
	got := start(c, backfill(args...)...).summary(3)
	equal(t, "summary", got, want)
	equal(t, "table", c.Table(), table)
	wantEnded(c, got)
}

func wantNothingInTheClear(c *clitest.Crumbs) {
	c.T.Helper()
	var stored string
	for _, table := range []string{"river_job", "river_queue", "backfills", "backfill_batches", "backfill_inputs", "backfill_results"} {
		stored += strings.Join(c.SQL(`SELECT t::text FROM crumbs.`+table+` t`), "\n")
	}
	for _, secret := range []string{"TECH-", "fleet/", ".gpx", "example.com", c.Dir} {
		if strings.Contains(stored, secret) || strings.Contains(stored, hex.EncodeToString([]byte(secret))) {
			c.T.Errorf("the queue holds %q", secret)
		}
	}
}

func TestAnInterruptionPausesTheWorkersAndTheSameCommandResumes(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	check(t, os.Remove(filepath.Join(c.Dir, trackOf(0, 1))))
	worker, release := startWorker(c), stallWrites(c)
	first := start(c, backfill(fleetArgs...)...)
	awaitBusy(c, 4)
	first.signal(syscall.SIGINT)
	first.exits(1)
	worker.await("leaving the backfill")
	equal(t, "jobs", c.SQL(`SELECT DISTINCT state || ', attempts ' || attempt FROM crumbs.river_job`), []string{"available, attempts 0"})
	release()

	writeTrack(c, trackOf(0, 1), 1) // arrives in between
	second := start(c, backfill(fleetArgs...)...)
	wantWholeFleet(c, second.summary(0))
	second.await("resuming")
}

func TestABackfillThatTheReleaseLeftIsFinished(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			released := newFleet(t, func(t *testing.T) *clitest.Crumbs { return clitest.External(t).Released() })
			c := clitest.External(t)
			c.Dir, c.Env, c.URL = released.Dir, released.Env, released.URL
			// One date is stalled, so that some batches finish and others do not.
			released.Import(0, released.WriteJSON("other.jsonl", clitest.Day("E-1", 1, 5)))
			conn, release := c.Connect()
			partition := c.SQL(`SELECT tableoid::regclass FROM crumbs.tracking`)[0]
			_, err := conn.Exec(t.Context(), `BEGIN; LOCK `+partition+` IN SHARE MODE`)
			check(t, err)
			writeTrack(c, "fleet/no-owner.gpx", 2)
			first := start(released, backfill(fleetArgs...)...)
			awaitSQL(c, `EXISTS (SELECT FROM crumbs.backfill_results WHERE tally::text LIKE '%no-owner%')`)
			first.signal(signal)
			_ = first.Wait()
			release()

			second := start(c, backfill(fleetArgs...)...)
			got := second.summary(3)
			equal(t, "the release's problem", got.Problems[0].File+" "+got.Problems[0].Reason, "fleet/no-owner.gpx no-owner")
			second.await("resuming")
			const files = people * days
			equal(t, "files, days and rows", []int64{got.Files.Total, got.Documents.Total, int64(len(c.IDs()))}, []int64{files + 1, files, files + 1})
			c.Expect(0, "verify")
		})
	}
}

func TestResumingReadsAFileThatChangedAfterItWasRead(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	queueOnly(c, fleetArgs...)
	startWorker(c)
	awaitAllBatches(c)
	writeTrack(c, trackOf(0, 1), 9) // of the same size
	got := start(c, backfill(fleetArgs...)...).summary(0)
	equal(t, "rows", len(c.IDs()), people*days+1)
	wantEnded(c, got)
}

func TestSeveralRunAtOnce(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	writeTrack(c, "one.gpx", 2)
	startWorker(c)
	release := stallWrites(c)
	fleet, one := start(c, backfill(fleetArgs...)...), start(c, backfill("one.gpx", "--employee", "E-1")...)
	awaitBusy(c, 5)
	again := start(c, backfill(fleetArgs...)...)
	again.await("running elsewhere")
	release()
	equal(t, "the fleet's days", fleet.summary(0).Documents.Outcomes, map[string]int64{"stored": people * days})
	equal(t, "the single day", one.summary(0).Documents.Outcomes, map[string]int64{"stored": 1})
	equal(t, "the fleet's days again", again.summary(0).Documents.Outcomes, map[string]int64{"unchanged": people * days})
}

func TestRulesThatChangeMeanwhileAreObeyed(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	writeTrack(c, trackOf(1, 40), 40)
	writeTrack(c, trackOf(2, 40), 40)
	writeTrack(c, trackOf(3, 20), 20)
	c.WriteJSON("fleet/export.jsonl", clitest.Day("E-1", 2, 5))
	queueOnly(c, fleetArgs...)
	c.Expect(0, "hold", "add", employee(1), "--case", "C-1")
	c.Expect(0, "policy", "set", "--retention-days", "10", "--yes")
	startWorker(c)
	c.Expect(0, "erase", "E-1", "--yes")
	c.Expect(0, "purge")
	got := start(c, backfill(fleetArgs...)...).summary(0)
	equal(t, "expired days", got.Documents.Outcomes["expired"], 2)
	equal(t, "rows", len(c.IDs()), people*days+1)
	equal(t, "rows of the erased", c.SQL(`SELECT id FROM crumbs.tracking WHERE id LIKE '%:E-1'`), nil)
	wantEnded(c, got)
}

func TestAnAbandonedBackfillIsRemoved(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	queueOnly(c, fleetArgs...)
	c.SQL(`UPDATE crumbs.backfills SET active_at = now() - interval '8 days'`)
	startWorker(c)
	awaitSQL(c, `NOT EXISTS (SELECT FROM crumbs.backfills) AND NOT EXISTS (SELECT FROM crumbs.river_job WHERE state <> 'running')`)
	equal(t, "ledger", c.SQL(`SELECT body ->> 'failed' FROM crumbs.ledger WHERE kind = 'import'`), []string{"true"})
}

func TestOnlyCommandsThatNeedTheQueueSetItUp(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Expect(1, "worker").Says(t, "no crumbs database")
	c.Import(0, c.WriteJSON("one.jsonl", clitest.Day("E-1", 2, 5)))
	const schemas = `SELECT schemaname FROM pg_tables WHERE tablename = 'river_job'`
	equal(t, "after import", c.SQL(schemas), nil)
	startWorker(c)
	equal(t, "after worker", c.SQL(schemas), []string{"crumbs"})
}
