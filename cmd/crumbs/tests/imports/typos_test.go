package imports_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestAnEmptySettingDoesNotChooseAnotherDatabase(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	file := c.WriteJSON("a.jsonl", clitest.Day("E-1", 2, 3))
	c.Expect(2, "import", file, "--database-url=").Says(t, "--database-url is set but empty")
	c.Expect(2, "import", file, "--config", c.Write("crumbs.toml", []byte(`database-url = " "`))).Says(t, "database-url in the config file")
	for _, variable := range []string{"CRUMBS_DATABASE_URL", "CRUMBS_DATA_DIR", "CRUMBS_CONFIG"} {
		c.Env = []string{variable + "=", "XDG_DATA_HOME=" + c.DataDir}
		c.Expect(2, "import", file).Says(t, variable+" is set but empty")
		c.Expect(0, "help")
	}
	if made, _ := os.ReadDir(c.DataDir); len(made) > 0 {
		t.Errorf("the data folder holds %v", made)
	}
}

func TestNoCharacterDrivesTheTerminal(t *testing.T) {
	t.Parallel()
	const odd, employee = "\u009b\u007f\u202e\u2066\U000e0041", "E\u202e1"
	c := clitest.External(t)
	doc := clitest.Day("E-1", 2, 3)
	doc.Created.By = "a" + odd
	c.Import(0, c.WriteJSON("a.jsonl", doc))
	c.Run("import", c.WriteJSON("b.jsonl", clitest.Day(employee, 2, 3)))
	for _, args := range [][]string{
		{"get", "E-1"}, {"get", employee, "--format", "gpx"}, {"get", employee, "--format", "geojson"},
		{"hold", "add", "E-1", "--case", "C\u202e1"}, {"hold", "list"}, {"hold", "list", "--json"},
		{"import", "no" + odd}, {"purge", "--no" + odd}, {"status", "--config", odd},
	} {
		if output := c.Run(args...).Output(); output == "" || strings.ContainsAny(output, odd) {
			t.Errorf("%q printed %q", args, output)
		}
	}
	var shown struct {
		Audit struct{ Cr struct{ By string } }
	}
	if err := json.Unmarshal([]byte(c.Expect(0, "get", "E-1").Stdout), &shown); err != nil || shown.Audit.Cr.By != doc.Created.By {
		t.Errorf("got %q (%v)", shown.Audit.Cr.By, err)
	}
}
