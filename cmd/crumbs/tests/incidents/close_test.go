package incidents_test

import (
	"slices"
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

func TestEveryFaultHasAWayOut(t *testing.T) {
	t.Parallel()
	const ledger = `ALTER TABLE crumbs.ledger DISABLE TRIGGER append_only; `
	const both, onlyE2 = "E-1 E-2", "E-2"
	own := partition()
	for name, test := range map[string]struct{ sql, faults, left string }{
		"expiry extended": {moveExpiry("1 year") + ofE1, "rows-edited", onlyE2},
		"infinity":        {unchecked + `UPDATE crumbs.tracking SET expires_at = 'infinity'` + ofE1, "rows-edited objects-changed", onlyE2},
		"row deleted":     {`DELETE FROM crumbs.tracking` + ofE1, "balance-differs", onlyE2},
		"row added": {`INSERT INTO crumbs.tracking SELECT id || '0', doc || '{"employeeId":"E-10"}', expires_at FROM crumbs.tracking` + ofE1,
			"balance-differs rows-edited", both},
		"entry edited":   {ledger + `UPDATE crumbs.ledger SET body = '{"x":1}' WHERE kind = 'write'`, "objects-changed entries-edited balance-differs", both},
		"entry added":    {`INSERT INTO crumbs.ledger SELECT max(seq) + 1, now(), 'incident-closed', '{"baseline":{}}', '' FROM crumbs.ledger`, "entries-edited", both},
		"end cut off":    {ledger + `DELETE FROM crumbs.ledger WHERE kind = 'import'`, "objects-changed entries-removed", both},
		"ledger emptied": {ledger + `TRUNCATE crumbs.ledger, crumbs.ledger_head`, "objects-changed entries-removed balance-differs", both},
		"head deleted":   {`DELETE FROM crumbs.ledger_head`, "entries-removed", both},
		"policy":         {`UPDATE crumbs.settings SET retention_days = 1`, "policy-differs", both},
		"identity":       {`UPDATE crumbs.settings SET database_id = gen_random_uuid()`, "foreign-ledger", both},
		"secret":         {`UPDATE crumbs.settings SET secret = sha256(secret)`, "key-changed", both},
		"detached":       {`ALTER TABLE crumbs.tracking DETACH PARTITION ` + own, "partitions-changed", both},
		"renamed":        {`ALTER TABLE ` + own + ` RENAME TO "old days"`, "partitions-changed", both},
		"id is no date": {`CREATE TABLE crumbs.rest PARTITION OF crumbs.tracking DEFAULT;
			UPDATE crumbs.tracking SET id = 'track:2026-13-45:E-1', doc = doc || '{"day":"2026-13-45"}'` + ofE1, "partitions-changed rows-edited", onlyE2},
		"row security off":    {`ALTER TABLE ` + own + ` DISABLE ROW LEVEL SECURITY`, "objects-changed", both},
		"row security forced": {`ALTER TABLE ` + own + ` FORCE ROW LEVEL SECURITY`, "objects-changed", both},
		"policies":            {`ALTER POLICY hide_expired ON ` + own + ` USING (true); CREATE POLICY more ON crumbs.tracking USING (true)`, "objects-changed", both},
		"function": {`CREATE OR REPLACE FUNCTION crumbs.is_within_cap(tracking jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE AS 'SELECT true'`,
			"objects-changed", both},
		"functions dropped": {`DROP FUNCTION crumbs.forget_inputs, crumbs.is_envelope CASCADE`, "objects-changed", both},
		"writes refused":    {`CREATE TRIGGER refuse BEFORE INSERT ON crumbs.ledger EXECUTE FUNCTION crumbs.refuse_change()`, "objects-changed", both},
		"statistics":        {`ALTER TABLE ` + own + ` ALTER id SET STATISTICS 100; ANALYZE ` + own, "objects-changed", both},
		"secret granted":    {`GRANT SELECT (secret) ON crumbs.settings TO PUBLIC`, "secrets-granted", both},
		"views": {`CREATE VIEW crumbs.days_of_all AS SELECT id FROM crumbs.tracking; CREATE MATERIALIZED VIEW crumbs.copy AS TABLE crumbs.days_of_all`,
			"copies-made", both},
		"index": {`CREATE INDEX ON crumbs.tracking ((doc ->> 'employeeId')); ANALYZE crumbs.tracking`, "copies-made", both},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := withDays(clitest.External(t))
			wantOpen(c)
			c.SQL(test.sql)
			wantOpen(c, strings.Fields(test.faults)...)
			closeIncident(c)
			wantEmployees(c, strings.Fields(test.left)...)
			if copies := c.SQL(`SELECT attname FROM pg_stats WHERE schemaname = 'crumbs' AND tablename LIKE 'tracking%'`); len(copies) > 0 {
				t.Errorf("statistics are left on %v", copies)
			}
			c.Import(0, "days.jsonl")
			wantEmployees(c, "E-1", "E-2")
			wantOpen(c)
		})
	}
}

func TestAPreviewRepairsNothing(t *testing.T) {
	t.Parallel()
	c := withDays(clitest.External(t))
	c.Expect(0, "incident", "close", "--ref", "INC-7", "--yes").Says(t, "No fault is open")
	c.SQL(moveExpiry("1 year") + ofE1)
	c.Expect(2, "incident", "close", "--yes")
	c.Expect(0, "incident", "close", "--ref", "INC-7").Says(t, ":E-1", "destroy the edited", "add --yes")
	wantEmployees(c, "E-1", "E-2")
	wantOpen(c, "rows-edited")
}

func TestAnExcusedLedgerMayNotChangeAgain(t *testing.T) {
	t.Parallel()
	const edit = `ALTER TABLE crumbs.ledger DISABLE TRIGGER append_only; UPDATE crumbs.ledger SET at = at - interval '1 s' WHERE seq = 2;
		ALTER TABLE crumbs.ledger ENABLE TRIGGER append_only`
	c := withDays(clitest.External(t))
	c.Expect(0, "report", "--out", "before.json")
	c.SQL(edit)
	closeIncident(c)
	c.Expect(4, "report", "--out", "after.json")
	c.Expect(4, "verify", "--against", "before.json").Says(t, "rewritten")
	c.Expect(0, "verify", "--against", "after.json")
	c.SQL(edit)
	wantOpen(c, "entries-edited")
}

func TestHeldRowsOutliveTheClose(t *testing.T) {
	t.Parallel()
	c := withDays(clitest.External(t))
	c.Expect(0, "hold", "add", "--everyone", "--case", "C")
	before := c.Table()
	c.SQL(moveExpiry("-29 days") + ofE1 + `; UPDATE crumbs.tracking SET doc = doc || '{"thresholdM":7}' WHERE id LIKE '%:E-2'`)
	closeIncident(c)
	if after := c.Table(); len(after) != 2 || after[0] != before[0] {
		t.Errorf("the table has %v, want both rows, and the first as in %v", after, before)
	}
	c.Expect(0, "verify").Says(t, "A hold kept 1 edited row")
	c.SQL(`UPDATE crumbs.tracking SET doc = doc || '{"thresholdM":8}' WHERE id LIKE '%:E-2'`)
	wantOpen(c, "rows-edited")
}

func TestNoHoldIsLost(t *testing.T) {
	t.Parallel()
	for name, sql := range map[string]string{
		"deleted":  `DELETE FROM crumbs.holds`,
		"released": `UPDATE crumbs.holds SET released_at = now()`,
		"narrowed": `UPDATE crumbs.holds SET first_day = 'infinity'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := withDays(clitest.External(t))
			c.Expect(0, "hold", "add", "E-1", "--case", "C")
			c.SQL(sql + `; UPDATE crumbs.tracking SET doc = doc || '{"thresholdM":7}'` + ofE1)
			closeIncident(c).Says(t, "hold 1 was edited or removed", "lost-hold-1")
			wantEmployees(c, "E-1", "E-2")
			c.Expect(0, "hold", "release", "--case", "lost-hold-1")
			wantOpen(c)
		})
	}
}

func TestReadersKeepTheirThreeColumns(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	analyst, analystURL := pgtest.Reader(t, c.URL)
	byDefault, _ := pgtest.Reader(t, c.URL)
	c.SQL(`ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO ` + byDefault)
	withDays(c).SQL(`GRANT USAGE ON SCHEMA crumbs TO ` + analyst + `; GRANT SELECT (id, doc, expires_at) ON crumbs.tracking TO ` + analyst)
	wantOpen(c)

	c.SQL(`GRANT SELECT ON ALL TABLES IN SCHEMA crumbs TO ` + analyst)
	wantOpen(c, "secrets-granted")
	closeIncident(c)
	reader := *c
	reader.URL = analystURL
	if got := reader.IDs(); !slices.Equal(got, c.IDs()) {
		t.Errorf("the reader sees %v", got)
	}
}

func TestWhatCannotBeRepairedStaysOpen(t *testing.T) {
	t.Parallel()
	c := withDays(clitest.External(t))
	admin := *c
	admin.URL = pgtest.Admin(t, c.URL)
	admin.SQL(`CREATE SCHEMA bi; CREATE MATERIALIZED VIEW bi.copy AS TABLE crumbs.tracking; DELETE FROM crumbs.tracking` + ofE1)
	c.Expect(4, "incident", "close", "--ref", "INC-7", "--yes").Says(t, "These steps failed", "Still open")
	wantOpen(c, "copies-made")
	admin.SQL(`DROP MATERIALIZED VIEW bi.copy`)
	closeIncident(c)
}
