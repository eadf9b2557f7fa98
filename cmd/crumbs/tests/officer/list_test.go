package officer_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

type listedPhone struct {
	KeepsExpired                                                   bool
	DaysWithNoExpiry, DaysExpiredBeforeLastWrite, DaysExpiredSince int64
}

type listed struct {
	Employee                          string
	OtherSpellings                    []string
	Days, DaysHeld, DaysAwaitingPurge int64
	From, To                          day.Date
	Holds                             []int64
	Phones                            []listedPhone
}

type fleet struct{ Employees, PhonesSilent, PhonesKeepExpired int64 }

func list(c *clitest.Crumbs, args ...string) []listed {
	c.T.Helper()
	return clitest.JSON[struct{ Employees []listed }](c, 0, append([]string{"list"}, args...)...).Employees
}

func TestListShowsDaysHoldsAndSilence(t *testing.T) {
	t.Parallel()
	c := clitest.ExternalWithClock(t)
	today := clitest.Ago(0)
	c.Clock.Set(today.UTC().Add(12 * time.Hour))
	shift := int(clitest.Ago(0) - today) // in case midnight has just passed
	on := func(employee string, age int) day.Document { return clitest.Day(employee, age+shift, 2) }
	c.Expect(0, "migrate")
	c.Expect(0, "list").Says(t, "0 employees")
	for _, hold := range [][]string{{"held"}, {"absent"}, {"erased"}, {"--everyone", "--from", (today - 4).String(), "--to", (today - 4).String()}} {
		c.Expect(0, append([]string{"hold", "add", "--case", "1"}, hold...)...)
	}
	c.Import(0, c.WriteJSON("days.jsonl",
		on("active", 9), on("ACTIVE", 1), on("weekend", 3), on("silent", 4), on("silent", 9), on("held", 50), on("erased", 9)))
	c.Run("erase", "erased", "--yes")

	var got []string
	for _, e := range list(c) {
		got = append(got, fmt.Sprint(e.Days, e.DaysHeld, int(e.To-e.From), e.Holds, len(e.OtherSpellings)))
	}
	// absent, active, erased, held, silent, weekend
	if want := []string{"0 0 0 [2] 0", "2 0 8 [] 1", "1 1 0 [3] 0", "1 1 0 [1] 0", "2 0 5 [4] 0", "1 0 0 [] 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, days := range []string{"3d", "3", "72h", "3 Days"} {
		if silent := list(c, "--silent-for", days); len(silent) != 1 || silent[0].Employee != "silent" || silent[0].To != today-4 {
			t.Errorf("%s: got %+v", days, silent)
		}
	}
	for _, days := range []string{"", "0d", "-3d", "36h", "3m", "d", "1.5d"} {
		c.Expect(2, "list", "--silent-for", days).Says(t, "such as 3d")
	}
	if status := clitest.JSON[fleet](c, 0, "status"); status != (fleet{Employees: 3, PhonesSilent: 1}) {
		t.Errorf("got %+v", status)
	}
}
