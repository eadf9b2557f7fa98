package backfill_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

func TestOfThreeWorkersOneIsKilledAndOneLeaves(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	killed, leaving, staying := startWorker(c), startWorker(c), startWorker(c)
	release := stallWrites(c)
	p := start(c, backfill(fleetArgs...)...)
	awaitBusy(c, 8)
	killed.kill()
	leaving.signal(syscall.SIGTERM)
	leaving.exits(0)
	release()
	got := p.summary(0)
	want, table := importElsewhere(c, 0, fleetArgs...)
	equal(t, "summary", got, want)
	equal(t, "table", c.Table(), table)
	wantEnded(c, got)
	staying.await("leaving the backfill")
	if strings.Contains(staying.output("stderr"), "batches=0") {
		t.Error("the third worker finished no batch")
	}
}

func TestAFrozenWorkerLosesItsBatchesAndAHealthyOneKeepsThem(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	frozen, release := startWorker(c), stallWrites(c)
	p := start(c, backfill(fleetArgs...)...)
	awaitBusy(c, 4)
	frozen.signal(syscall.SIGSTOP)
	c.SQL(`UPDATE crumbs.river_job SET attempted_at = now() - interval '2 h' WHERE state = 'running'`)
	p.await("a worker is gone")
	equal(t, "batches that have run for hours", c.SQL(`
		SELECT count(*) FROM crumbs.river_job j JOIN crumbs.backfill_batches ON job = j.id
		WHERE state = 'running' AND attempted_at < now() - interval '1 h'`), []string{"2"})
	release()
	frozen.signal(syscall.SIGCONT)
	wantWholeFleet(c, p.summary(0))
	frozen.await("waiting for the database")
}

func TestAFileThatAlwaysFailsIsGivenUp(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	writeTrack(c, "fleet/REFUSED/track.gpx", 2)
	c.SQL(`CREATE TRIGGER refuse BEFORE INSERT ON crumbs.tracking FOR EACH ROW WHEN (NEW.id LIKE '%REFUSED') EXECUTE FUNCTION crumbs.refuse_change()`)
	startWorker(c)
	summary := start(c, backfill(fleetArgs...)...).summary(3)
	c.SQL(`DROP TRIGGER refuse ON crumbs.tracking`) // verify would name it
	wantGivenUp(c, summary, "fleet/REFUSED/track.gpx")
}

func TestAFileThatAlwaysKillsItsReaderIsGivenUp(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	pipe := filepath.Join(c.Dir, "deadly.gpx")
	check(t, syscall.Mkfifo(pipe, 0o600))
	args := backfill(append([]string{"deadly.gpx"}, fleetArgs...)...)
	for range 5 {
		p := start(c, args...)
		var writer *os.File
		eventually(t, "a reader of the pipe", func() bool {
			writer, _ = os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
			return writer != nil
		})
		p.kill()
		check(t, writer.Close())
	}
	wantGivenUp(c, start(c, args...).summary(3), "deadly.gpx")
}

func wantGivenUp(c *clitest.Crumbs, got clitest.Imported, file string) {
	c.T.Helper()
	if len(got.Problems) != 1 || got.Problems[0].File != file || got.Problems[0].Reason != "given-up" {
		c.T.Errorf("problems: %+v", got.Problems)
	}
	equal(c.T, "files and rows", []int{int(got.Files.Total), len(c.IDs())}, []int{people*days + 1, people * days})
	wantEnded(c, got)
}

func TestAWorkerThatCannotSeeTheFilesLeavesThemToOthers(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	queueOnly(c, fleetArgs...)
	const jobs = `SELECT count(*) || ' with attempts left: ' || sum(j.max_attempts - attempt) FROM crumbs.river_job j JOIN crumbs.backfill_batches ON job = j.id`
	before := c.SQL(jobs)
	fleet, away := filepath.Join(c.Dir, "fleet"), filepath.Join(c.Dir, "away")
	check(t, os.Rename(fleet, away))
	startWorker(c).await("cannot see the backfill's files")
	equal(t, "jobs", c.SQL(jobs), before)
	check(t, os.Rename(away, fleet))
	wantWholeFleet(c, start(c, backfill(fleetArgs...)...).summary(0))
}

func TestAFileThatIsGoneIsRejected(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	queueOnly(c, fleetArgs...)
	gone := trackOf(5, 2)
	check(t, os.Remove(filepath.Join(c.Dir, gone)))
	startWorker(c).await("cannot see some files")
	awaitSQL(c, `bool_and(done OR reserved) FROM crumbs.backfill_batches`)
	equal(t, "rows that the worker stored", len(c.IDs()), people*days-1)
	want, _ := importElsewhere(c, 3, gone, trackOf(5, 1), "--employee", "E-1")
	equal(t, "problems", start(c, backfill(fleetArgs...)...).summary(3).Problems, want.Problems)
}

func TestTheBackfillAndItsWorkerWaitForADatabaseThatIsAway(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	worker := startWorker(c)
	stallWrites(c)
	p := start(c, backfill(fleetArgs...)...)
	awaitBusy(c, 4)

	ctx, role := context.Background(), c.SQL(`SELECT current_user`)[0]
	admin, err := pgx.Connect(ctx, pgtest.Admin(t, c.URL))
	check(t, err)
	defer admin.Close(ctx)
	execute := func(statement string) {
		_, err := admin.Exec(ctx, statement)
		check(t, err)
	}
	execute(`ALTER ROLE ` + role + ` CONNECTION LIMIT 0`)
	execute(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '` + role + `'`)
	p.await("waiting for the database")
	worker.await("waiting for the database")
	execute(`ALTER ROLE ` + role + ` CONNECTION LIMIT -1`)

	wantWholeFleet(c, p.summary(0))
	eventually(t, "the worker's return", func() bool { return strings.Count(worker.output("stderr"), "waiting for work") > 1 })
}
