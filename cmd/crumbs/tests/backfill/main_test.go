package backfill_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

// The fleet makes eight batches or more, and a process takes two at a time.
const (
	people = 70
	days   = 4
)

var fleetArgs = []string{"fleet", "--employee-from-folder"}

func backfill(args ...string) []string { return append([]string{"backfill", "--json"}, args...) }

func employee(n int) string { return fmt.Sprintf("TECH-%03d", n) }

func trackOf(person, age int) string {
	return fmt.Sprintf("fleet/%s/%s.gpx", employee(person), clitest.Ago(age))
}

// writeTrack writes three points around noon in UTC, where they also lie.
func writeTrack(c *clitest.Crumbs, name string, age int) {
	noon := clitest.Ago(age).UTC().Unix() + 12*3600
	c.WriteGPX(name, day.Point{Time: noon, Lat: 64.10, Lon: -21.8}, day.Point{Time: noon + 60, Lat: 64.11, Lon: -21.8}, day.Point{Time: noon + 120, Lat: 64.12, Lon: -21.8})
}

// newFleet gives a migrated installation with a GPX file for each person and day.
func newFleet(t *testing.T, install func(*testing.T) *clitest.Crumbs) *clitest.Crumbs {
	c := install(t)
	c.Env = []string{"CRUMBS_TIMEZONE=UTC"}
	for person := range people {
		for age := 1; age <= days; age++ {
			writeTrack(c, trackOf(person, age), age)
		}
	}
	c.Expect(0, "migrate")
	return c
}

// process is a crumbs that runs in the background.
type process struct {
	*exec.Cmd
	t   *testing.T
	dir string
}

func start(c *clitest.Crumbs, args ...string) *process {
	c.T.Helper()
	p := &process{c.Command(args...), c.T, c.T.TempDir()}
	stdout, err := os.Create(filepath.Join(p.dir, "stdout"))
	check(c.T, err)
	defer stdout.Close()
	stderr, err := os.Create(filepath.Join(p.dir, "stderr"))
	check(c.T, err)
	defer stderr.Close()
	p.Stdout, p.Stderr = stdout, stderr
	check(c.T, p.Start())
	c.T.Cleanup(func() {
		p.kill()
		if c.T.Failed() {
			c.T.Logf("%s:\n%s", args[0], p.output("stderr"))
		}
	})
	return p
}

// startWorker starts it in another folder, and without the backfill's settings.
func startWorker(c *clitest.Crumbs) *process {
	elsewhere := *c
	elsewhere.Dir, elsewhere.Env = c.T.TempDir(), nil
	p := start(&elsewhere, "worker")
	p.await("waiting for work")
	return p
}

func (p *process) output(stream string) string {
	text, err := os.ReadFile(filepath.Join(p.dir, stream))
	check(p.t, err)
	return string(text)
}

func (p *process) await(text string) {
	p.t.Helper()
	eventually(p.t, text, func() bool { return strings.Contains(p.output("stderr"), text) })
}

func (p *process) signal(signal syscall.Signal) { check(p.t, p.Process.Signal(signal)) }

func (p *process) kill() {
	_ = p.Process.Kill() // it may have ended
	_ = p.Wait()
}

func (p *process) exits(code int) {
	p.t.Helper()
	defer time.AfterFunc(patience, func() { _ = p.Process.Kill() }).Stop()
	if _ = p.Wait(); p.ProcessState.ExitCode() != code {
		p.t.Fatalf("%v, want exit code %d\n%s", p.ProcessState, code, p.output("stdout"))
	}
}

func (p *process) summary(code int) (summary clitest.Imported) {
	p.t.Helper()
	p.exits(code)
	check(p.t, json.Unmarshal([]byte(p.output("stdout")), &summary))
	return summary
}

const patience = 90 * time.Second

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for: %s", what)
		}
	}
}

func awaitSQL(c *clitest.Crumbs, condition string) {
	c.T.Helper()
	conn, disconnect := c.Connect()
	defer disconnect()
	eventually(c.T, condition, func() (holds bool) {
		check(c.T, conn.QueryRow(context.Background(), "SELECT "+condition).Scan(&holds))
		return holds
	})
}

// awaitBusy waits until so many batches are being read or written.
func awaitBusy(c *clitest.Crumbs, batches int) {
	c.T.Helper()
	awaitSQL(c, fmt.Sprintf(`count(*) = %d FROM crumbs.river_job WHERE state = 'running' AND attempted_by[cardinality(attempted_by)] IN (
		SELECT application_name || '/' || queue FROM pg_stat_activity)`, batches))
}

// awaitAllBatches waits until workers have finished every batch.
func awaitAllBatches(c *clitest.Crumbs) {
	c.T.Helper()
	awaitSQL(c, `bool_and(done) FROM crumbs.backfill_batches`)
}

// stallWrites keeps every batch from finishing until release is called.
func stallWrites(c *clitest.Crumbs) (release func()) {
	conn, disconnect := c.Connect()
	_, err := conn.Exec(context.Background(), `BEGIN; LOCK crumbs.unfinished_writes`)
	check(c.T, err)
	return disconnect
}

// queueOnly leaves a backfill in the queue, with nobody at work on it.
func queueOnly(c *clitest.Crumbs, args ...string) {
	defer stallWrites(c)()
	p := start(c, backfill(args...)...)
	awaitBusy(c, 2)
	p.kill()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// wantEnded checks that the queue is empty and the ledger has the summary's tally, once.
func wantEnded(c *clitest.Crumbs, summary clitest.Imported) {
	c.T.Helper()
	equal(c.T, "bytes left in the queue", c.SQL(`
		SELECT sum(pg_relation_size('crumbs.' || name)) FROM unnest('{backfill_batches,backfills,backfill_inputs,backfill_results}'::text[]) name`), []string{"0"})
	equal(c.T, "jobs that wait", c.SQL(`SELECT id FROM crumbs.river_job WHERE state = 'available'`), nil)
	tallies := c.SQL(`SELECT body -> 'tally' FROM crumbs.ledger WHERE kind = 'import'`)
	if len(tallies) != 1 {
		c.T.Fatalf("the ledger has %d imports, want 1", len(tallies))
	}
	var tally struct{ Files, Documents, Points map[string]int64 }
	check(c.T, json.Unmarshal([]byte(tallies[0]), &tally))
	equal(c.T, "the ledger's files", tally.Files, summary.Files.Outcomes)
	equal(c.T, "the ledger's documents", tally.Documents, summary.Documents.Outcomes)
	equal(c.T, "the ledger's points", tally.Points, summary.Points.Outcomes)
	c.Expect(0, "verify")
}

// wantWholeFleet checks that each file, day and point was counted and stored once.
func wantWholeFleet(c *clitest.Crumbs, summary clitest.Imported) {
	c.T.Helper()
	const files = people * days
	equal(c.T, "files, documents, points and rows",
		[]int64{summary.Files.Total, summary.Documents.Total, summary.Points.Total, int64(len(c.IDs()))}, []int64{files, files, 3 * files, files})
	wantEnded(c, summary)
}

// importElsewhere imports the same files into a database of their own.
func importElsewhere(c *clitest.Crumbs, code int, args ...string) (clitest.Imported, []string) {
	other := clitest.External(c.T)
	other.Dir, other.Env = c.Dir, slices.Clone(c.Env)
	return other.Import(code, args...), other.Table()
}
