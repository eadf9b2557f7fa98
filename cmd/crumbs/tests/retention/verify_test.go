package retention_test

import (
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestVerifyNamesWhatWasDoneByHand(t *testing.T) {
	t.Parallel()
	const (
		first    = ` WHERE id LIKE '%E-1'`
		unlocked = `ALTER TABLE crumbs.ledger DISABLE TRIGGER append_only; `
		setPoint = `UPDATE crumbs.tracking SET doc = jsonb_set(doc, ARRAY['tracking', (SELECT min(k) FROM jsonb_object_keys(doc->'tracking') k)], `
	)
	for name, test := range map[string]struct{ sql, says string }{
		"point moved":   {setPoint + `'[48.12345, 11.5]')` + first, "E-1: it was edited"},
		"point invalid": {setPoint + `'[148.12345, 11.5]')` + first, "breaks the schema's rule /properties/tracking"},
		"email":         {`UPDATE crumbs.tracking SET doc = doc || '{"email":"12345 secret"}'` + first, "/properties/email/format"},
		"last":          {`UPDATE crumbs.tracking SET doc = doc || '{"last":null}'` + first, "last is not"},
		"count":         {`UPDATE crumbs.tracking SET doc = doc || '{"pointCount":1}'` + first, "pointCount is not"},
		"expiry": {`UPDATE crumbs.tracking SET expires_at = expires_at + '48 hours',
			doc = doc || jsonb_build_object('expiresAt', (doc->'expiresAt')::bigint + 172800)` + first, "later than the policy"},
		"row removed": {`DELETE FROM crumbs.tracking` + first, "rows were removed"},
		"row added": {`INSERT INTO crumbs.tracking SELECT id || '0', doc || '{"employeeId":"E-10"}', expires_at FROM crumbs.tracking` + first,
			"rows were added"},
		"row swapped":   {`UPDATE crumbs.tracking SET id = id || '0', doc = doc || '{"employeeId":"E-10"}', seal = 1` + first, "rows were replaced"},
		"entry edited":  {unlocked + `UPDATE crumbs.ledger SET at = at - interval '1 day' WHERE seq = 2`, "entry 2 was edited"},
		"entry removed": {unlocked + `DELETE FROM crumbs.ledger WHERE kind = 'import'`, "entries were removed"},
		"end cut off":   {unlocked + `DELETE FROM crumbs.ledger WHERE kind = 'hold-placed'`, "entries were removed"},
		"entry added":   {`INSERT INTO crumbs.ledger SELECT max(seq) + 1, now(), 'purge', '{}', '' FROM crumbs.ledger`, "added by hand"},
		"policy":        {`UPDATE crumbs.settings SET retention_days = 90`, "policy in force"},
		"hold":          {`UPDATE crumbs.holds SET last_day = '2020-01-01'`, "holds, erasures"},
		"erasure":       {`DELETE FROM crumbs.erasures`, "holds, erasures"},
		"foreign partition": {`CREATE TABLE crumbs.rest PARTITION OF crumbs.tracking DEFAULT; INSERT INTO crumbs.tracking
			SELECT 'track:2020-01-01:E-1', doc || '{"day":"2020-01-01"}', expires_at FROM crumbs.tracking` + first, "rows were added"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := clitest.External(t)
			c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 1, 5), clitest.Day("E-2", 1, 5)))
			c.Expect(0, "erase", "E-3", "--yes")
			c.Expect(0, "hold", "add", "E-2", "--case", "C")
			c.SQL(test.sql)
			c.Expect(4, "report")
			result := c.Expect(4, "verify")
			if result.Says(t, test.says); strings.Contains(result.Output(), ".12345") || strings.Contains(result.Output(), "secret") {
				t.Errorf("verify quotes the row: %s", result.Output())
			}
		})
	}
}

func TestAnImportDoesNotSealAnEditedRow(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 1, 5)))
	c.SQL(`UPDATE crumbs.tracking SET doc = doc || '{"thresholdM":7}'`)
	c.Expect(3, "import", c.WriteJSON("b.jsonl", clitest.Day("E-1", 1, 6))).Says(t, "changed by hand")
	c.Expect(4, "verify")
}

func TestAnEarlierReportExposesARewrittenHistory(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 1, 5)))
	c.Expect(0, "report", "--out", "audit.html") // records the key, so that the read is the last entry
	c.Expect(0, "get", "E-1")
	key := clitest.JSON[struct{ PublicKey string }](c, 0, "report", "--out", "audit.html").PublicKey
	c.Expect(0, "verify", "--against", "audit.html").Says(t, "still holds entry")

	// The read is cut off so neatly that the chain alone cannot show it.
	c.SQL(`ALTER TABLE crumbs.ledger DISABLE TRIGGER append_only; DELETE FROM crumbs.ledger WHERE kind = 'read';
		DELETE FROM crumbs.log WHERE id NOT IN (SELECT seq FROM crumbs.ledger);
		UPDATE crumbs.ledger_head SET (seq, hash) = (SELECT seq, hash FROM crumbs.ledger ORDER BY seq DESC LIMIT 1);
		ALTER TABLE crumbs.ledger ENABLE TRIGGER append_only`)
	c.Expect(0, "verify")
	c.Expect(4, "verify", "--against", "audit.html").Says(t, "cut short")
	c.Expect(0, "purge")
	c.Expect(4, "verify", "--against", "audit.html").Says(t, "rewritten")

	auditor := clitest.Private(t)
	auditor.Dir = c.Dir
	auditor.Expect(0, "verify", "--report", "audit.html", "--key", key)
	auditor.Write("audit.html", []byte("Compliant"))
	auditor.Expect(4, "verify", "--report", "audit.html", "--key", key)
}
