package roster_test

import (
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestARenamedColumnSwitchesNoRuleOff(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	const row = "E-1,E-0,DE,Europe/Berlin,2020-01-01,2020-12-31,47.6,8.5,\n"
	load(c, row)
	before := c.Expect(0, "roster", "show").Stdout

	for _, heading := range []string{"Former ids", "Group", "Time zone", "Start date", "End date", "Home"} {
		renamed := c.Write("renamed.csv", []byte(strings.ReplaceAll(header, heading, "HR "+heading+" 2")+row))
		c.Expect(1, "roster", "load", renamed, "--yes").Says(t, "nothing was loaded", `"`+strings.ToLower(heading))
	}
	if after := c.Expect(0, "roster", "show").Stdout; after != before {
		t.Errorf("the roster changed from\n%s\nto\n%s", before, after)
	}

	// Empty cells remove the values, and then their columns are no longer needed.
	load(c, "E-1,,,,,,,,\n")
	c.Expect(0, "roster", "load", c.Write("ids.csv", []byte("Employee id\nE-1\nE-2\n")), "--yes").Says(t, "The roster was loaded")
}
