package incidents_test

import (
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestEditedNotesOfAnErasureAreFoundAndPutRight(t *testing.T) {
	t.Parallel()
	const hiddenFromReaders = `SELECT split_part(id, ':', 3) FROM crumbs.tracking WHERE crumbs.is_erased(id)`
	for name, edit := range map[string]struct {
		sql      string
		released bool
	}{
		"unhidden":       {sql: `DELETE FROM crumbs.erased_spellings`},
		"another hidden": {sql: `INSERT INTO crumbs.erased_spellings VALUES (crumbs.spelling_token('E-2'), '2999-01-01')`},
		"nothing held":   {sql: `UPDATE crumbs.erasures SET held_days = 0`},
		"no longer due":  {sql: `UPDATE crumbs.erasures SET due = false, held_days = 0`, released: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := withDays(clitest.External(t))
			c.Expect(0, "hold", "add", "E-1", "--case", "C")
			receipt := clitest.JSON[struct{ Receipt string }](c, 0, "erase", "e-1", "--yes").Receipt
			code, state := 0, "held"
			if edit.released {
				c.Expect(0, "hold", "release", "--case", "C")
				code, state = 4, "unfinished"
			}
			wantOpen(c)

			c.SQL(edit.sql)
			if got := clitest.JSON[struct{ State string }](c, code, "verify", "--receipt", receipt).State; got != state {
				t.Errorf("the receipt says %q, want %q", got, state)
			}
			wantOpen(c, "rules-differ")
			if hidden := c.SQL(hiddenFromReaders); len(hidden) != 1 || hidden[0] != "E-1" {
				t.Errorf("hidden from readers: %v", hidden)
			}
			if c.Expect(0, "purge"); edit.released {
				wantEmployees(c, "E-2")
			} else {
				wantEmployees(c, "E-1", "E-2")
			}
			closeIncident(c)
		})
	}
}
