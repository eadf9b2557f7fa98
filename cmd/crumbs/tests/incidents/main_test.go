package incidents_test

import (
	"os"
	"slices"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

const (
	ofE1 = ` WHERE id LIKE '%:E-1'`
	// unchecked lets an edit break the table's own rules.
	unchecked = `ALTER TABLE crumbs.tracking DROP CONSTRAINT valid_envelope; `
)

// moveExpiry shifts the column and the document alike, as the table demands.
func moveExpiry(by string) string {
	return `UPDATE crumbs.tracking SET expires_at = expires_at + interval '` + by + `',
		doc = doc || jsonb_build_object('expiresAt', extract(epoch FROM expires_at + interval '` + by + `')::bigint)`
}

// withDays stores a day of E-1 and one of E-2, both two days old.
func withDays(c *clitest.Crumbs) *clitest.Crumbs {
	c.Import(0, c.WriteJSON("days.jsonl", clitest.Day("E-1", 2, 5), clitest.Day("E-2", 2, 5)))
	return c
}

// partition holds the days of withDays.
func partition() string { return "crumbs.tracking_" + clitest.Ago(2).UTC().Format("20060102") }

func wantOpen(c *clitest.Crumbs, codes ...string) {
	c.T.Helper()
	list := clitest.JSON[struct {
		Open    []struct{ Code string }
		Details []string
	}](c, 0, "incident", "list")
	var open []string
	for _, fault := range list.Open {
		open = append(open, fault.Code)
	}
	if !slices.Equal(slices.Sorted(slices.Values(open)), slices.Sorted(slices.Values(codes))) {
		c.T.Errorf("open faults are %v, want %v: %q", open, codes, list.Details)
	}
}

func wantEmployees(c *clitest.Crumbs, want ...string) {
	c.T.Helper()
	if got := c.SQL(`SELECT split_part(id, ':', 3) FROM crumbs.tracking ORDER BY 1`); !slices.Equal(got, want) {
		c.T.Errorf("the table has days of %v, want %v", got, want)
	}
}

// closeIncident also shows that nothing is open afterwards.
func closeIncident(c *clitest.Crumbs) clitest.Result {
	c.T.Helper()
	result := c.Expect(0, "incident", "close", "--ref", "INC-7", "--yes")
	c.Expect(0, "verify")
	return result
}
