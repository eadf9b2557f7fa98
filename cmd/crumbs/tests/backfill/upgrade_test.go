package backfill_test

import (
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestAnUpgradeStopsTheReleasesWorkers(t *testing.T) {
	t.Parallel()
	released := newFleet(t, func(t *testing.T) *clitest.Crumbs { return clitest.External(t).Released() })
	c := clitest.External(t)
	c.Dir, c.Env, c.URL = released.Dir, released.Env, released.URL
	idle := startWorker(released)
	c.Expect(0, "migrate")
	idle.exits(1)
	idle.await("upgrade crumbs")
	wantWholeFleet(c, start(c, backfill(fleetArgs...)...).summary(0))
}
