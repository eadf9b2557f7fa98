package incidents_test

import (
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestAReceiptIsNotConfirmedByAnEditedErasure(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]string{
		"covers no day": `UPDATE crumbs.erasures SET last_day = '2001-01-01'`,
		"someone else":  `UPDATE crumbs.erasures SET person = (SELECT person FROM crumbs.holds WHERE employee = 'Nobody')`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := withDays(clitest.External(t))
			c.Expect(0, "hold", "add", "E-1", "--case", "C")
			c.Expect(0, "hold", "add", "Nobody", "--case", "C")
			receipt := clitest.JSON[struct{ Receipt string }](c, 0, "erase", "E-1", "--yes").Receipt
			c.SQL(edit)
			c.Expect(4, "verify", "--receipt", receipt).Says(t, "changed by hand")
			closeIncident(c)
			c.Expect(4, "verify", "--receipt", receipt).Says(t, "erase the employee again")
			again := clitest.JSON[struct{ Receipt string }](c, 0, "erase", "E-1", "--yes").Receipt
			c.Expect(0, "verify", "--receipt", again).Says(t, "hold")
		})
	}
}
