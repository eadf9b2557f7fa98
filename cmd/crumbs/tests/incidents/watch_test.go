package incidents_test

import (
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

const oneDay = 24 * time.Hour

func TestAPurgeKeepsToTheRealExpiry(t *testing.T) {
	t.Parallel()
	c := clitest.ExternalWithClock(t)
	edits := []string{
		moveExpiry("1 year"),
		moveExpiry("-29 days"),
		`UPDATE crumbs.tracking SET expires_at = 'infinity'`,
		`UPDATE crumbs.tracking SET expires_at = '-infinity'`,
		`UPDATE crumbs.tracking SET doc = doc || '{"expiresAt":9999999999}'`,
		`UPDATE crumbs.tracking SET cut_short = true, cut_at = '2200-01-01'`,
		`UPDATE crumbs.tracking SET id = 'track:2026-13-45:A6'`,
		moveExpiry("5 hours"),
		`SELECT id FROM crumbs.tracking`, // stays as it is, in a partition that is detached
	}
	employees := strings.Fields("A0 A1 A2 A3 A4 A5 A6 A7 A8")
	for _, employee := range employees {
		c.Import(0, c.WriteJSON("day.jsonl", clitest.Day(employee, 2, 5)))
	}
	c.SQL(unchecked + `CREATE TABLE crumbs.rest PARTITION OF crumbs.tracking DEFAULT`)
	for i, edit := range edits {
		c.SQL(edit + ` WHERE id LIKE '%:` + employees[i] + `'`)
	}
	if result := c.Expect(4, "get", "A0"); result.Stdout != "" || !strings.Contains(result.Stderr, "A0, which was changed by hand") {
		t.Errorf("get of an edited day: %s", result.Output())
	}
	c.Expect(0, "get", "A8").Says(t, `"employeeId":"A8"`)
	c.Expect(0, "status")
	c.Expect(0, "erase", "A0").Says(t, "1 stored day")

	purge := func(at time.Time, want int) {
		t.Helper()
		c.Clock.Set(at)
		if got := clitest.JSON[struct{ Expired int }](c, 0, "purge").Expired; got != want {
			t.Errorf("a purge at %s destroyed %d days, want %d", at, got, want)
		}
	}
	expiry, own := (clitest.Ago(2) + 30).UTC(), partition()
	purge(expiry.Add(-time.Minute), 0)
	c.SQL(`ALTER TABLE crumbs.tracking DETACH PARTITION ` + own)
	purge(expiry.Add(time.Minute), len(edits))
	if left := c.SQL(`SELECT id FROM crumbs.tracking UNION ALL SELECT id FROM ` + own); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
	wantOpen(c, "objects-changed", "partitions-changed", "rows-edited")
}

func TestAPurgeKeepsToAPhonesEarlyExpiryOnceTheEditIsOnRecord(t *testing.T) {
	t.Parallel()
	c := clitest.ExternalWithClock(t)
	doc := clitest.Day("E-1", 2, 5)
	doc.ExpiresAt = time.Now().Add(oneDay).Unix()
	c.Import(0, c.WriteJSON("day.jsonl", doc, clitest.Day("E-2", 2, 5)))
	c.SQL(moveExpiry("10 days 7 seconds") + ofE1)
	wantOpen(c, "rows-edited")
	c.Clock.SetOffset(oneDay + time.Minute)
	c.Expect(0, "purge")
	wantEmployees(c, "E-2")
}

func TestAPartitionDetachedBeforeAnUpgradeStopsNothing(t *testing.T) {
	t.Parallel()
	c := withDays(clitest.External(t))
	c.SQL(`ALTER TABLE crumbs.tracking DETACH PARTITION ` + partition() + `; ALTER TABLE ` + partition() + ` DROP cut_at`)
	c.Expect(0, "purge")
	c.Expect(4, "report").Says(t, "outside crumbs' own partitions")
	closeIncident(c)
	wantEmployees(c, "E-1", "E-2")
}

func TestAPurgeStopsWhileAHoldIsLost(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Expect(0, "migrate")
	c.Expect(0, "hold", "add", "E-1", "--case", "C")
	c.Import(0, c.WriteJSON("old.jsonl", clitest.Day("E-1", 40, 5)))
	c.SQL(`DELETE FROM crumbs.holds`)
	c.Expect(1, "purge", "--dry-run").Says(t, "incident close")
	c.Expect(1, "purge").Says(t, "incident close")
	closeIncident(c)
	c.Expect(0, "purge")
	wantEmployees(c, "E-1")
}

func TestThePeriodOfAnIncidentFailsAndLaterOnesPass(t *testing.T) {
	t.Parallel()
	c := withDays(clitest.ExternalWithClock(t))
	c.Expect(0, "run", "--inbox", "inbox")
	c.SQL(moveExpiry("1 year") + ofE1)
	c.Expect(4, "run", "--inbox", "inbox")
	c.SQL(moveExpiry("-1 year") + ofE1)
	c.Expect(4, "report").Says(t, "Stored days were edited", "An incident is open")
	c.Expect(4, "status").Says(t, "NEEDS ATTENTION", "rows were edited")

	first := clitest.Ago(0)
	closeIncident(c)
	c.Expect(0, "status")
	c.Expect(0, "incident", "list").Says(t, "INC-7", "rows-edited")
	c.Clock.SetOffset(2 * oneDay)
	c.Expect(0, "purge")
	c.Expect(0, "report", "--from", (first + 2).String())
	report := c.Expect(4, "report", "--from", first.String())
	report.Says(t, "An incident was closed")
	if text := report.Output() + strings.Join(c.SQL(`SELECT body FROM crumbs.ledger`), ""); strings.Contains(text, "INC-7") || strings.Contains(text, "E-1") {
		t.Errorf("a report or the ledger has the reference or an id: %s", text)
	}
}

func TestAReadOnlyReportShowsFaults(t *testing.T) {
	t.Parallel()
	c := withDays(clitest.External(t))
	c.SQL(moveExpiry("1 year") + ofE1 + `; ALTER ROLE CURRENT_USER SET default_transaction_read_only = on`)
	c.Expect(4, "report").Says(t, "Stored days were edited")
	c.Expect(4, "verify").Says(t, ":E-1", "could not be put on record")
}

func TestAReportWarnsOfAutoExplain(t *testing.T) {
	t.Parallel()
	c := withDays(clitest.External(t))
	role, admin := c.SQL(`SELECT current_user`)[0], *c
	admin.URL = pgtest.Admin(t, c.URL)
	admin.SQL(`LOAD 'auto_explain'; ALTER ROLE ` + role + ` SET session_preload_libraries = auto_explain;
		ALTER ROLE ` + role + ` SET auto_explain.log_min_duration = '1h'`)
	c.Expect(0, "report").Says(t, "auto_explain")
}
