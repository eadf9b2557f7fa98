package roster_test

import (
	"testing"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

// The days are dated ahead, so that no erasure covers them.
func TestAnErasedLeaversDeviceStaysShutOutUntilTheyAreHiredAgain(t *testing.T) {
	t.Parallel()
	const (
		colleague = "E-9,,,,,2090-01-01,,,\n"
		left      = "E-1,OLD-1,,,,2020-01-31,,,\n"
		employed  = "E-1,OLD-1,,,,,,,\n"
	)
	send := func(c *clitest.Crumbs) {
		c.Import(0, c.WriteJSON("a.jsonl", document("E-1", -2, at(-2, 10*hour, 50.1)), document("OLD-1", -2, at(-2, 10*hour, 50.2))))
	}
	erase := func(c *clitest.Crumbs) { c.Expect(0, "erase", "E-1", "--yes") }
	for name, steps := range map[string]func(*clitest.Crumbs){
		"erased twice after leaving": func(c *clitest.Crumbs) {
			load(c, colleague+left)
			erase(c)
			erase(c)
			load(c, colleague)
		},
		"erased before HR gave the end date": func(c *clitest.Crumbs) {
			load(c, colleague+employed)
			erase(c)
			send(c)
			want(c.T, "days of a current employee", len(c.IDs()), "2")
			load(c, colleague+left)
			c.Expect(0, "purge")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := migrated(clitest.External(t))
			steps(c)
			want(t, "the roster", rosterIDs(c), "[E-9 listed]")
			send(c)
			wantPoints(c, map[string][]day.Point{})
			c.Expect(0, "verify")

			load(c, colleague+employed)
			send(c)
			want(t, "days once hired again", len(c.IDs()), "2")
			c.Expect(0, "verify")
		})
	}
}
