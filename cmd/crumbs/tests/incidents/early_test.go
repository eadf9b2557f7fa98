package incidents_test

import (
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
)

func TestAPurgeIgnoresAnExpiryThatWasMovedToAnEarlierMidnight(t *testing.T) {
	t.Parallel()
	c := clitest.ExternalWithClock(t)
	c.Import(0, c.WriteJSON("days.jsonl", clitest.Day("E-1", 2, 5), clitest.Day("E-2", 2, 5)))
	c.Import(0, c.WriteGPX("day.gpx", clitest.Day("E-3", 2, 5).Points...), "--employee", "E-3", "--timezone", "UTC")
	c.SQL(moveExpiry("-9 hours") + ` WHERE id NOT LIKE '%:E-2'`)

	expiry := (clitest.Ago(2) + 30).UTC()
	c.Clock.Set(expiry.Add(-time.Minute))
	c.Expect(0, "purge")
	wantEmployees(c, "E-1", "E-2", "E-3")
	c.Expect(4, "status")

	c.Clock.Set(expiry.Add(time.Minute))
	c.Expect(0, "purge")
	wantEmployees(c)
}
