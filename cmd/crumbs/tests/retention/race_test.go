package retention_test

import (
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
	"crumbs/pg/private"
)

func TestImportsPurgesHoldsAndErasuresAgainstEachOther(t *testing.T) {
	t.Parallel()
	const importers, rounds, dates = 3, 8, 4
	c := clitest.External(t)
	c.Expect(0, "migrate")

	// Each file brings one more point for the stayer's days. The leaver is being
	// erased, and the stale days get in only while a hold happens to cover them.
	scripts := make([][]string, importers)
	for n := range importers * rounds {
		var docs []day.Document
		for age := 1; age <= dates; age++ {
			stayer := clitest.Day("stayer", age, importers*rounds)
			stayer.Points = stayer.Points[n : n+1]
			docs = append(docs, stayer, clitest.Day("leaver", age, n+1), expired(clitest.Day("stale", age, n+1)), clitest.Day("stale", 40+age, n+1))
		}
		scripts[n%importers] = append(scripts[n%importers], "import "+c.WriteJSON(fmt.Sprint(n, ".jsonl"), docs...))
	}
	for _, commands := range []string{
		"purge", "hold add stale --case C,purge --dry-run,hold release --case C", "get stayer,erase leaver --yes", "verify",
	} {
		scripts = append(scripts, strings.Split(commands+strings.Repeat(","+commands, rounds/2), ","))
	}
	var all sync.WaitGroup
	for _, script := range scripts {
		all.Go(func() {
			for _, line := range script {
				if result := c.Run(strings.Fields(line)...); result.Code != 0 {
					t.Errorf("%s: exit code %d\n%s", line, result.Code, result.Output())
				}
			}
		})
	}
	all.Wait()

	c.Expect(0, "purge")
	want := strings.Repeat(fmt.Sprint("stayer ", importers*rounds, ","), dates)
	if got := c.SQL(`SELECT string_agg(concat(doc->>'employeeId', ' ', doc->'pointCount', ','), '') FROM crumbs.tracking`)[0]; got != want {
		t.Errorf("the table has %s", got)
	}
	c.Expect(0, "verify")
}

func TestADumpBesideErasuresHasEveryLiveRow(t *testing.T) {
	t.Parallel()
	pgDump, err := private.Program("pg_dump")
	if err != nil {
		t.Fatal(err)
	}
	c := clitest.External(t)
	var docs []day.Document
	for n := range 40 {
		docs = append(docs, clitest.Day(fmt.Sprint("E-", n), 1+n%4, 300))
	}
	c.Import(0, c.WriteJSON("a.jsonl", docs...))

	done := make(chan struct{})
	defer func() { <-done }()
	go func() {
		defer close(done)
		for n := range 5 {
			// An erasure rewrites every partition.
			if result := c.Run("erase", fmt.Sprint("nobody-", n), "--yes"); result.Code != 0 {
				t.Errorf("erase: exit code %d\n%s", result.Code, result.Output())
			}
		}
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		// A dump may fail aloud while a table is rewritten, but must never lose rows in silence.
		dump, err := exec.Command(pgDump, "--data-only", "--table", "crumbs.tracking*", c.URL).Output()
		if rows := strings.Count(string(dump), "\ntrack:"); (err == nil || !running) && rows != len(docs) {
			t.Fatalf("a dump has %d of %d rows: %v", rows, len(docs), err)
		}
	}
}
