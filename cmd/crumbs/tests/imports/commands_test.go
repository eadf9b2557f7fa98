package imports_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestWrongUsageExitsWith2(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	for _, line := range []string{
		"frobnicate", "import", "import a --bogus", "import a --employee a:b", "import a --employee SECRET@example.com",
		"import a --employee E --employee-from-folder", "import a --timezone Mars/Olympus", "get", "get SECRET@example.com",
		"get E --day tomorrow", "get E --all --last 3", "get E --last 0", "get E --format kml", "report --format pdf",
		"report --from 2026-02-01 --to 2026-01-01", "report --out audit.pdf", "hold", "hold keep", "hold add E", "hold add --case C",
		"hold add E --everyone --case C", "hold release", "policy set", "policy set --retention-days 0 --yes", "erase", "verify --report r",
	} {
		if result := c.Expect(2, strings.Fields(line)...); result.Stderr == "" || strings.Contains(result.Output(), "SECRET") {
			t.Errorf("%s: %s", line, result.Output())
		}
	}
}

func TestCommandsThatCertifyCreateNoDatabase(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	c.DataDir = filepath.Join(c.DataDir, "absent")
	for _, line := range []string{"purge", "report", "verify", "get E", "erase E --yes", "hold list", "psql", "policy set --grace 1h"} {
		c.Expect(1, strings.Fields(line)...).Says(t, "no crumbs database")
	}
	c.Expect(0, "policy", "show").Says(t, "25h")
	if _, err := os.Stat(c.DataDir); err == nil {
		t.Error("the data folder was created")
	}
}

func TestAFlagBeatsAVariableWhichBeatsTheConfigFile(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	c.DataDir = ""
	config := c.Write("crumbs.toml", []byte("data-dir = 'from-file'\nroster = 'for other commands'\n"))
	c.Expect(1, "purge", "--config", config).Says(t, "from-file")
	c.Env = []string{"CRUMBS_CONFIG=" + config, "CRUMBS_DATA_DIR=from-variable"}
	c.Expect(1, "purge").Says(t, "from-variable")
	c.Expect(1, "purge", "--data-dir", "from-flag").Says(t, "from-flag")

	for text, want := range map[string]string{
		"data-folder = 'x'":       `unknown key "data-folder"`,
		"data-dir = '~/x'":        "full path",
		"yes = 'true'":            `unknown key "yes"`,
		"\ndatabase-url = SECRET": "line 2",
	} {
		result := c.Expect(2, "purge", "--config", c.Write("bad.toml", []byte(text)))
		if result.Says(t, want); strings.Contains(result.Output(), "SECRET") {
			t.Error(result.Output())
		}
	}
}

func TestAClosedPipeDoesNotChangeTheVerdict(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Expect(0, "migrate")
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	command := c.Command("report")
	command.Stdout = writer
	if err := command.Run(); command.ProcessState.ExitCode() != 4 {
		t.Errorf("got %v", err)
	}
}

func TestPsqlPassesItsArgumentsOn(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Expect(0, "migrate").Says(t, "Created a new")
	url := c.URL
	c.URL = ""
	c.Expect(0, "psql", "-Atc", "SELECT 'days:' || retention_days FROM crumbs.settings", "--database-url", url).Says(t, "days:30")
	c.Expect(1, "--database-url="+url, "psql", "--", "-c", "nonsense")
}

func TestTheDemoRunsTheWholeJobAndLeavesNoServer(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	c.Env = []string{"CRUMBS_DATABASE_URL=not a URL"}
	result := c.Expect(0, "demo")
	result.Says(t, "already expired", "Rejected:", "4000", "Destroyed", "The erasure is complete", "export.zip", "All is intact", "Verdict:     compliant")
	reports, _ := filepath.Glob(filepath.Join(c.TempDir, "crumbs-demo-*", "audit.html"))
	databases, _ := filepath.Glob(filepath.Join(c.TempDir, "crumbs-demo-*", "database"))
	if len(reports) != 1 || len(databases) != 0 {
		t.Fatalf("reports %v, databases %v", reports, databases)
	}
	result.Says(t, reports[0])
}
