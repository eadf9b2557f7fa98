package officer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

type logEntry struct {
	Entry                                     int64
	Kind, Command, By, Account, Reason, State string
	Everyone                                  bool
	Employees                                 []string
	Unnamed                                   int
}

func readLog(c *clitest.Crumbs, args ...string) []logEntry {
	c.T.Helper()
	return clitest.JSON[struct{ Entries []logEntry }](c, 0, append([]string{"log"}, args...)...).Entries
}

func reasons(entries []logEntry) (all []string) {
	for _, entry := range entries {
		all = append(all, entry.Reason)
	}
	return all
}

func TestEveryActionIsLoggedWithItsOperator(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Env = []string{"SUDO_USER=operator1"}
	c.Import(0, c.WriteJSON("days.jsonl", clitest.Day("E-1", 2, 3), clitest.Day("E-2", 2, 3)))
	c.Expect(0, "purge")
	c.Expect(0, "erase", "E-2")
	c.Expect(0, "policy", "set", "--log-days", "9")
	if entries := readLog(c); len(entries) > 0 {
		t.Errorf("routine jobs and previews were logged: %+v", entries)
	}
	for _, action := range []struct{ command, args, concerns string }{
		{"get", "e-1", "[E-1] 0 false"},
		{"hold add", "E-9 --case 7", "[E-9] 0 false"},
		{"hold add", "--everyone --case 8", "[] 0 true"},
		{"hold release", "--case 8", "[] 0 true"},
		{"policy set", "--organization Northwind --yes", "[] 0 false"},
		{"erase", "E-2 --yes", "[] 1 false"},
		{"psql", "-c SELECT", "[] 0 true"},
		{"key add", "--yes", "[] 0 false"},
		{"key rotate", "--yes", "[] 0 false"},
		{"import", "days.jsonl", "[] 0 false"},
		{"purge", "", "[] 0 false"},
	} {
		reason := "why " + action.command
		c.Expect(0, append(strings.Fields(action.command+" "+action.args), "--by", "Privacy office", "--reason", reason)...)
		entries := readLog(c)
		last := entries[len(entries)-1]
		if last.Command != action.command || last.By != "Privacy office" || last.Account != "operator1" || last.Reason != reason ||
			last.State != "intact" || fmt.Sprint(last.Employees, last.Unnamed, last.Everyone) != action.concerns {
			t.Errorf("%s: got %+v", action.command, last)
		}
	}
	c.Expect(0, "get", "E-2")
	entries := readLog(c, "--employee", "e-2")
	if got := reasons(entries); !slices.Equal(got, []string{"why hold add", "why hold release", "why erase", "why psql", ""}) || entries[4].By != "operator1" {
		t.Errorf("got %+v", entries)
	}
	if entries := readLog(c, "--to", clitest.Ago(2).String()); len(entries) > 0 {
		t.Errorf("got %+v", entries)
	}
	audit := clitest.JSON[report](c, 0, "report")
	if audit.Organization != "Northwind" || audit.Period.Reads.Count != 2 || audit.Period.Reads.PsqlSessions != 1 {
		t.Errorf("got %+v", audit)
	}
	ledger := strings.Join(c.SQL(`SELECT body FROM crumbs.ledger`), "\n")
	for _, detail := range []string{"Privacy office", "operator1", "why ", "E-1"} {
		if strings.Contains(ledger+c.Expect(0, "report", "--json").Stdout, detail) || strings.Contains(ledger, "Northwind") {
			t.Errorf("the ledger or the report has %q, or the ledger has the organization", detail)
		}
	}
	c.Expect(0, "verify")
}

func TestADiscardConcernsAnyoneWhomItsFileMayHold(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Expect(0, "run", "--inbox", "inbox")
	c.Expect(0, "inbox", "discard", c.Write("inbox/upload.jsonl", []byte("{")), "--yes", "--reason", "broken")
	if err := os.RemoveAll(filepath.Join(c.Dir, "inbox")); err != nil {
		t.Fatal(err)
	}
	c.Expect(0, "inbox", "forget", "inbox", "--yes", "--reason", "gone")
	if got := reasons(readLog(c, "--employee", "anyone")); !slices.Equal(got, []string{"broken"}) {
		t.Errorf("got %q", got)
	}
	c.Expect(0, "log").Says(t, "dropped an inbox", "gone")
}

func TestNamesAndReasonsAreOneLineOfText(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Env = []string{"SUDO_USER=odd\x1b[2J\nlogin\xff"}
	c.Expect(0, "migrate")
	for _, text := range []string{"two\nlines", "\x1b[2J.", "turned\u202eround", "\xff", strings.Repeat("é", 501)} {
		c.Expect(2, "get", "E-1", "--reason", text).Says(t, "one line")
		c.Expect(2, "psql", "--by", text).Says(t, "one line")
		c.Expect(2, "policy", "set", "--organization", text, "--yes").Says(t, "one line")
	}
	const reason = `'); DROP TABLE crumbs.log; -- <b>"Zoë"</b> %s`
	c.Expect(0, "get", "E-1", "--reason", " "+reason+"\r\n")
	c.Expect(0, "get", "E-1", "--reason", "e-1's request, not E-12's")
	if got := reasons(readLog(c)); !slices.Equal(got, []string{reason, "[employee]'s request, not E-12's"}) {
		t.Errorf("got %q", got)
	}
	if out := c.Expect(0, "log").Stdout; strings.Contains(out, "\x1b") || strings.Contains(out, "\nlogin") {
		t.Errorf("got %q", out)
	}
}

func TestAnEditOfTheLogShowsAndCanBeClosed(t *testing.T) {
	t.Parallel()
	for edit, state := range map[string]string{
		`UPDATE crumbs.log SET operator = 'another'`:         "edited",
		`UPDATE crumbs.log SET people = '{}'`:                "edited",
		`UPDATE crumbs.log SET at = at - interval '2 years'`: "intact", // closing puts the time back
		`DELETE FROM crumbs.log`:                             "missing",
		`INSERT INTO crumbs.log SELECT 1, at, salt, command, operator, account, reason, people, everyone, hold FROM crumbs.log`: "intact",
	} {
		t.Run(edit, func(t *testing.T) {
			t.Parallel()
			c := clitest.External(t)
			c.Expect(0, "migrate")
			c.Expect(0, "get", "E-1")
			c.SQL(edit)
			c.Expect(0, "purge")
			if strings.HasPrefix(edit, "INSERT") {
				c.Expect(0, "log")
			} else {
				c.Expect(4, "log", "--employee", "E-1").Says(t, "changed by hand")
			}
			if audit := clitest.JSON[report](c, 4, "report"); audit.finding("log-edited").Count != 1 {
				t.Errorf("got %+v", audit.Findings)
			}
			c.Expect(0, "incident", "close", "--ref", "1", "--yes", "--reason", "looked into")
			c.Expect(0, "verify")
			if entries := readLog(c); len(entries) != 2 || entries[0].State != state || entries[1].Reason != "looked into" {
				t.Errorf("got %+v", entries)
			}
		})
	}
}

func TestExpiredEntriesAreDestroyedButAHoldsStays(t *testing.T) {
	t.Parallel()
	const read, hold, later, erased = "QZ7RK2VMXW4T", "HB5NJ8CYLD3F", "PG6SU9AEWT1M", "XK4VQ8ZRJ2NB"
	c := clitest.PrivateWithClock(t)
	c.Expect(0, "migrate")
	c.Connect() // keeps the server running
	wantOnDisk := func(want ...string) {
		t.Helper()
		c.SQL(`ANALYZE; CHECKPOINT`)
		for _, text := range []string{read, hold, later, erased} {
			if files := pgtest.FilesContaining(t, c.DataDir, []byte(text)); len(files) > 0 != slices.Contains(want, text) {
				t.Errorf("%s is in %v, want only %v on disk", text, files, want)
			}
		}
	}
	c.Expect(0, "get", erased, "--by", read, "--reason", erased+" asked")
	c.Expect(0, "erase", erased, "--yes").Says(t, "complete")
	c.Expect(0, "hold", "add", "E-1", "--case", "1", "--reason", hold)
	wantOnDisk(read, hold)

	c.Clock.SetOffset(20 * 24 * time.Hour)
	c.Expect(0, "policy", "set", "--log-days", "10", "--yes", "--reason", later)
	if got := slices.Compact(reasons(readLog(c))); !slices.Equal(got, []string{hold, later}) {
		t.Errorf("before the purge: got %q", got)
	}
	if status := clitest.JSON[struct{ Overdue map[string]int }](c, 0, "status"); len(status.Overdue) > 0 {
		t.Errorf("a shorter policy made entries overdue at once: %v", status.Overdue)
	}
	if got := clitest.JSON[struct{ LogEntries int }](c, 0, "purge"); got.LogEntries < 2 {
		t.Errorf("got %+v", got)
	}
	wantOnDisk(hold, later)
	c.Expect(0, "hold", "release", "--case", "1")
	c.Expect(0, "purge")
	wantOnDisk(later)
	c.Expect(0, "report")

	c.Clock.SetOffset(40 * 24 * time.Hour)
	c.Expect(0, "purge")
	wantOnDisk()
	c.Expect(0, "verify")
	if audit := clitest.JSON[report](c, 4, "report"); audit.finding("copies-overdue").Count == 0 {
		t.Errorf("the late purge left no record: %+v", audit.Findings)
	}
}

func TestNoEntryOfACommandKeepsAnIDThatItWasGiven(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("days.jsonl", clitest.Day("E-1", 2, 3)))
	c.Expect(0, "hold", "add", "E-1", "--case", "1")
	c.Expect(0, "hold", "add", "E-2", "--case", "1")
	c.Expect(0, "hold", "release", "--case", "1", "--reason", "E-1 and E-2 settled")
	c.Expect(0, "export", "E-1", "--out", "first.zip", "--reason", "E-1 asked") // also records the first key
	c.Expect(0, "erase", "E-1", "E-2", "--yes", "--reason", "E-1 and E-2 left")
	if all := strings.Join(reasons(readLog(c)), "; "); strings.Contains(all, "E-") || strings.Count(all, "[employee] and [employee]") != 4 {
		t.Errorf("got %s", all)
	}
}
