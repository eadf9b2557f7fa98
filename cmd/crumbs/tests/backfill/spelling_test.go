package backfill_test

import (
	"fmt"
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

// Inputs are sorted by the date in their names. So the command reads one spelling
// in its first batch and a worker the other in the last, while nothing is stored.
func TestLostZerosAreFoundAcrossBatches(t *testing.T) {
	t.Parallel()
	last := fmt.Sprintf("fleet/00123/%s", clitest.Ago(1))
	for name, writeLast := range map[string]func(*clitest.Crumbs){
		"in another folder": func(c *clitest.Crumbs) { writeTrack(c, last+".gpx", 1) },
		"on a phone":        func(c *clitest.Crumbs) { c.WriteJSON(last+".jsonl", clitest.Day("00123", 1, 3)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newFleet(t, clitest.External)
			writeTrack(c, fmt.Sprintf("fleet/123/%s.gpx", clitest.Ago(days)), days)
			writeLast(c)
			release := stallWrites(c)
			command := start(c, backfill(fleetArgs...)...)
			awaitBusy(c, 2)
			startWorker(c)
			awaitSQL(c, `count(DISTINCT application_name) = 2 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'`)
			wantNothingInTheClear(c)
			release()

			got := command.summary(3)
			if len(got.Problems) != 1 || !strings.Contains(got.Problems[0].Cause, "only by leading zeros") {
				t.Errorf("problems: %+v", got.Problems)
			}
			equal(t, "days of either spelling", c.SQL(`SELECT count(*) FROM crumbs.tracking WHERE id ~ ':0*123$'`), []string{"1"})
			wantEnded(c, got)
		})
	}
}
