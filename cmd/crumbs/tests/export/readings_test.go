package export_test

import (
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestAPackageSaysThatAReadingMayHaveBeenRemoved(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("days.jsonl", clitest.Day("E-1", 2, 3)))
	c.Expect(0, "get", "E-1")
	c.Expect(0, "purge")
	c.SQL(`ALTER TABLE crumbs.ledger DISABLE TRIGGER USER`)
	c.SQL(`DELETE FROM crumbs.ledger WHERE kind = 'read'`)

	_, files := export(c, 0, "E-1")
	files.says(t, "index.html", "The record was altered, so this list may lack readings")
}
