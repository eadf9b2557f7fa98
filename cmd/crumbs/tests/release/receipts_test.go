package release_test

import (
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestTheReleasesReceiptsAreJudgedAsOfNow(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	old := c.Released()
	erase := func(employee string) string {
		return clitest.JSON[struct{ Receipt string }](old, 0, "erase", employee, "--yes").Receipt
	}
	old.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-twice", 2, 5), clitest.Day("E-held", 2, 5)))
	old.Expect(0, "hold", "add", "E-held", "--case", "C")
	first, held, second := erase("E-twice"), erase("E-held"), erase("E-twice")

	for _, receipt := range []string{first, second} {
		c.Expect(0, "verify", "--receipt", receipt, "--employee", "E-twice").Says(t, "is complete")
		c.Expect(4, "verify", "--receipt", receipt, "--employee", "E-held")
	}
	for range 2 {
		c.Expect(0, "verify", "--receipt", held, "--employee", "E-held").Says(t, "is held")
		c.Expect(0, "purge")
	}
	c.Expect(0, "hold", "release", "--case", "C")
	c.Expect(0, "purge")
	c.Expect(0, "verify", "--receipt", held).Says(t, "is complete")
	c.Expect(0, "verify")
}
