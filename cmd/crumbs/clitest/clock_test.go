package clitest_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

func TestTheServersClockJumpsBothWays(t *testing.T) {
	const year, now = 365 * 24 * time.Hour, `SELECT extract(epoch FROM now())::bigint`
	for name, install := range map[string]func(*testing.T) *clitest.Crumbs{
		"private": clitest.PrivateWithClock, "external": clitest.ExternalWithClock,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := install(t)
			c.Expect(0, "migrate")
			for _, offset := range []time.Duration{year, -year, 0} {
				c.Clock.SetOffset(offset)
				for _, shown := range []string{c.SQL(now)[0], c.Expect(0, "psql", "-XAtc", now).Stdout} {
					seconds, err := strconv.ParseInt(strings.TrimSpace(shown), 10, 64)
					if got := time.Until(time.Unix(seconds, 0)); err != nil || (got-offset).Abs() > time.Hour {
						t.Errorf("the server is %s ahead, want %s: %v", got, offset, err)
					}
				}
			}
		})
	}
}
