package backfill_test

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pg/pgtest"
	queue "crumbs/pipeline/backfill"
)

// valuesHolding decrypts all that the queue stores. Of each value that holds the
// text it gives the first encrypted bytes, by which to find it in files.
func valuesHolding(c *clitest.Crumbs, text string) (markers [][]byte) {
	c.T.Helper()
	secret, err := hex.DecodeString(c.SQL(`SELECT encode(secret, 'hex') FROM crumbs.settings`)[0])
	check(c.T, err)
	key := (*retention.Key)(secret).Derive("backfill cipher")
	block, err := aes.NewCipher(key[:])
	check(c.T, err)
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	check(c.T, err)
	for _, row := range c.SQL(`SELECT encode(settings, 'hex') FROM (SELECT settings FROM crumbs.backfills
		UNION ALL SELECT inputs FROM crumbs.backfill_batches UNION ALL SELECT details FROM crumbs.backfill_results) stored`) {
		encrypted, err := hex.DecodeString(row)
		check(c.T, err)
		plain, err := gcm.Open(nil, nil, encrypted, nil)
		check(c.T, err)
		if bytes.Contains(plain, []byte(text)) {
			markers = append(markers, encrypted[:24])
		}
	}
	return markers
}

func openDB(c *clitest.Crumbs) (*pg.DB, *retention.Rules) {
	c.T.Helper()
	db, err := pg.Open(c.T.Context(), pg.Location{URL: c.URL})
	check(c.T, err)
	c.T.Cleanup(func() { check(c.T, db.Close()) })
	rules, err := db.Rules(c.T.Context())
	check(c.T, err)
	return db, rules
}

func leftInQueue(c *clitest.Crumbs, employee string) int64 {
	c.T.Helper()
	db, rules := openDB(c)
	holdings, err := queue.Survey(c.T.Context(), db, rules)
	check(c.T, err)
	return holdings.Erased[rules.Key.Person(employee)].Left
}

// pause leaves a backfill paused before any of its batches has finished.
func pause(c *clitest.Crumbs, args ...string) {
	defer stallWrites(c)()
	p := start(c, backfill(args...)...)
	awaitBusy(c, 1)
	p.signal(syscall.SIGINT)
	p.exits(1)
}

func TestAnErasureRemovesTheBackfillsThatNameThePersonAndNoOther(t *testing.T) {
	t.Parallel()
	const erased, email = "GONE-7", "gone@example.com"
	c := newFleet(t, clitest.Private)
	c.Connect() // keeps the server running
	writeTrack(c, "a.gpx", 2)
	writeTrack(c, "folders/"+erased+"/a.gpx", 2)
	c.Write("roster.csv", []byte("employee id,email\nE-1,\n"+erased+","+email+"\n"))
	byFolder := []string{"folders", "--employee-from-folder"}
	pause(c, byFolder...)
	pause(c, "a.gpx", "--employee", erased)
	pause(c, "a.gpx", "--employee", "E-1", "--roster", "roster.csv")

	// Workers finish the fleet, and an export that names the person only in its problems.
	rejected := clitest.Day(erased, 2, 5)
	rejected.ID.Date = clitest.Ago(-9)
	c.WriteJSON("export.jsonl", clitest.Day("E-2", 2, 5), rejected)
	release := stallWrites(c)
	fleet, export := start(c, backfill(fleetArgs...)...), start(c, backfill("export.jsonl")...)
	awaitBusy(c, 3)
	fleet.kill()
	export.kill()
	release()
	worker := startWorker(c)
	awaitSQL(c, `bool_and(done OR paused) FROM crumbs.backfill_batches JOIN crumbs.backfills b ON b.id = backfill`)
	worker.kill()

	markers := valuesHolding(c, erased)
	equal(t, "values that name the person", len(markers), 4)
	c.SQL(`CHECKPOINT`)
	for _, marker := range markers {
		if pgtest.FilesContaining(t, c.DataDir, marker) == nil {
			t.Fatal("the search misses a value that is stored")
		}
	}
	c.Expect(0, "erase", "gone-7", "--yes")
	equal(t, "values that name the person", slices.Concat(valuesHolding(c, erased), valuesHolding(c, email)), nil)
	equal(t, "files that hold them", pgtest.FilesContaining(t, c.DataDir, markers...), nil)
	equal(t, "backfills", c.SQL(`SELECT count(*) FROM crumbs.backfills`), []string{"1"})

	// With its progress lost, the fleet's days would count as unchanged.
	equal(t, "the fleet", start(c, backfill(fleetArgs...)...).summary(0).Documents.Outcomes, map[string]int64{"stored": people * days})
	writeTrack(c, "folders/E-3/a.gpx", 2)
	equal(t, "the folders", start(c, backfill(byFolder...)...).summary(0).Documents.Outcomes, map[string]int64{"stored": 1, "erased": 1})
	c.Expect(0, "verify")
}

func TestAnErasureRemovesWhatTheReleaseQueued(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	released := newFleet(t, func(*testing.T) *clitest.Crumbs { return c.Released() })
	c.Connect()
	release := stallWrites(c)
	p := start(released, backfill(fleetArgs...)...)
	awaitSQL(c, `EXISTS (SELECT FROM crumbs.backfills WHERE total_bytes > 0)`)
	p.signal(syscall.SIGINT)
	p.exits(1)
	release()
	var markers [][]byte
	for _, text := range c.SQL(`SELECT left(args ->> 'inputs', 32) FROM crumbs.river_job`) {
		markers = append(markers, []byte(text))
	}
	if c.SQL(`CHECKPOINT`); pgtest.FilesContaining(t, c.DataDir, markers...) == nil {
		t.Fatal("the search misses the release's jobs")
	}
	c.Expect(0, "erase", employee(3), "--yes")
	equal(t, "values that name the person", valuesHolding(c, employee(3)), nil)
	equal(t, "files that hold the jobs", pgtest.FilesContaining(t, c.DataDir, markers...), nil)
}

func TestARunningBackfillIsLeftOfThePersonUntilItEnds(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	pipe := filepath.Join(c.Dir, "slow.gpx")
	check(t, syscall.Mkfifo(pipe, 0o600))
	p := start(c, backfill(append([]string{"slow.gpx"}, fleetArgs...)...)...)
	var writer *os.File
	eventually(t, "a reader of the pipe", func() bool {
		writer, _ = os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return writer != nil
	})
	c.Expect(0, "erase", "NOBODY-1", "--yes")
	result := c.Run("erase", employee(3), "--yes", "--json")
	result.Says(t, "backfills that name the employee")
	var erasure struct{ State, Receipt string }
	check(t, json.Unmarshal([]byte(result.Stdout), &erasure))
	if erasure.State != "unfinished" || result.Code == 0 {
		t.Errorf("the erasure is %s, with exit code %d", erasure.State, result.Code)
	}
	equal(t, "left of the two", []int64{leftInQueue(c, employee(3)), leftInQueue(c, "NOBODY-1")}, []int64{1, 0})
	check(t, writer.Close())
	equal(t, "files", p.summary(3).Files.Total, people*days+1)
	equal(t, "left afterwards", leftInQueue(c, employee(3)), 0)
	equal(t, "rows", len(c.IDs()), (people-1)*days)
	c.Expect(0, "verify", "--receipt", erasure.Receipt, "--employee", employee(3))
}

func TestALockedQueueIsLeftForTheNextPurge(t *testing.T) {
	t.Parallel()
	c := newFleet(t, clitest.External)
	writeTrack(c, "a.gpx", 2)
	pause(c, "a.gpx", "--employee", "E-1")
	conn, release := c.Connect()
	_, err := conn.Exec(t.Context(), `BEGIN; LOCK crumbs.backfill_batches IN ACCESS SHARE MODE`) // as pg_dump does
	check(t, err)
	if result := c.Run("erase", "E-1", "--yes"); result.Code == 0 {
		t.Errorf("the erasure was called complete:\n%s", result.Output())
	}
	db, rules := openDB(c)
	if _, err := queue.Destroy(t.Context(), db, rules); !errors.Is(err, pg.ErrBusy) {
		t.Errorf("Destroy gave %v", err)
	}
	equal(t, "left under the lock", leftInQueue(c, "E-1"), 1)
	release()
	c.Expect(0, "purge")
	equal(t, "left afterwards", leftInQueue(c, "E-1"), 0)
	equal(t, "failed imports", c.SQL(`SELECT body ->> 'failed' FROM crumbs.ledger WHERE kind = 'import'`), []string{"true"})
}
