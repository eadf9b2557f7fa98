package release_test

import (
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestAnErasureOfTheReleaseIsDescribedTruly(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	old := c.Released()
	old.Import(0, c.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 5)))
	old.Expect(0, "hold", "add", "E-1", "--case", "open")
	old.Expect(0, "erase", "E-1", "--yes")
	c.Expect(0, "purge")
	c.Expect(0, "log").Says(t, "ordered an erasure")
	c.Expect(0, "get", "E-1").Says(t, "1 expired or erased day that a hold keeps")
}
