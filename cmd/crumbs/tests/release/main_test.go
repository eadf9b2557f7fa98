// Package release_test shows that today's crumbs opens whatever the released one
// stored. The released program stores it afresh each time, so the tests hold on
// any date and with any version of PostgreSQL.
package release_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

var (
	employees   = []string{"E-phone", "E-json", "E-gpx", "E-held", "E-freed", "E-erased", "E-inbox"}
	reportFiles = []string{"audit.txt", "audit.html", "audit.json", "audit.csv"}
	imports     = [][]string{{"phone.cblite2", "export.jsonl"}, {"tracks", "--employee-from-folder"}}
)

// installation is what the released program left. Its commands are today's.
type installation struct {
	*clitest.Crumbs
	receipt   string
	key       signed
	stored    []string          // the rows
	ledger    []string          // its entries
	inbox     map[string]string // the files in done/ and failed/
	getOutput map[string]string // by arguments
}

// signed is the --json result of `report --out`.
type signed struct{ PublicKey, KeyFingerprint string }

func install(c *clitest.Crumbs) *installation {
	c.Env = []string{"CRUMBS_INBOX=inbox", "CRUMBS_SETTLE=0s", "CRUMBS_TIMEZONE=UTC"}
	in, old := &installation{Crumbs: c}, c.Released()

	old.Expect(0, "run")
	old.Expect(0, "hold", "add", "E-held", "--case", "open")
	old.Expect(0, "hold", "add", "E-freed", "--case", "closed")
	c.WritePhone("phone.cblite2", clitest.Day("E-phone", 2, 4000), clitest.Day("E-phone", 3, 50), clitest.Day("E-phone", 25, 5))
	c.WriteJSON("export.jsonl", clitest.Day("E-json", 2, 30), clitest.Day("E-held", 2, 5),
		clitest.Day("E-freed", 2, 5), clitest.Day("E-freed", 40, 5), clitest.Day("E-erased", 2, 5), clitest.Day("E-erased", 3, 5))
	c.WriteGPX("tracks/E-gpx/drive.gpx", drive(4)...)
	c.WriteGPX("tracks/E-json/drive.gpx", drive(2)...) // merges with a device's day
	for _, args := range imports {
		old.Import(0, args...)
	}

	old.Expect(0, "policy", "set", "--retention-days", "20", "--yes")
	old.Import(0, c.WriteJSON("held.jsonl", clitest.Day("E-held", 40, 5)))

	// A file without an owner that came before it would keep the erasure unfinished.
	in.receipt = clitest.JSON[struct{ Receipt string }](old, 0, "erase", "E-erased", "--yes").Receipt

	c.WriteJSON("inbox/live.json", clitest.Day("E-inbox", 2, 10))
	c.WriteJSON("inbox/held.json", clitest.Day("E-held", 41, 10))
	c.WriteGPX("inbox/E-inbox/drive.gpx", drive(3)...)
	c.WriteGPX("inbox/ownerless.gpx", drive(3)...)
	old.Expect(3, "run")

	old.Expect(0, "hold", "release", "--case", "closed")
	old.Expect(0, "purge")
	in.getOutput = getAll(old)
	for _, name := range reportFiles {
		in.key = clitest.JSON[signed](old, 0, "report", "--out", name)
	}
	in.stored, in.ledger, in.inbox = c.Table(), in.entries(), in.inboxFiles()
	if len(in.stored) != 10 || len(in.inbox) != 5 {
		c.T.Fatalf("the released program left %d days and %d inbox files, want 10 and 5", len(in.stored), len(in.inbox))
	}
	return in
}

func drive(age int) []day.Point {
	late := clitest.Ago(age).UTC().Add(23 * time.Hour).Unix()
	return []day.Point{{Time: late, Lat: 41, Lon: -87}, {Time: late + 60, Lat: 41.0001, Lon: -87}, {Time: late + 120, Lat: 41.01, Lon: -87}}
}

func getAll(c *clitest.Crumbs) map[string]string {
	lines := []string{"E-held --all", "E-json --all --format gpx", "E-json --all --format geojson"}
	for _, employee := range employees {
		lines = append(lines, employee+" --all --include-held")
	}
	outputs := map[string]string{}
	for _, line := range lines {
		outputs[line] = c.Expect(0, strings.Fields("get "+line)...).Stdout
	}
	return outputs
}

func (in *installation) entries() []string {
	return in.SQL(`SELECT concat_ws(' ', seq, extract(epoch FROM at), kind, body, hash) FROM crumbs.ledger ORDER BY seq`)
}

// inboxFiles gives the content of the files in done/ and failed/ by their paths.
func (in *installation) inboxFiles() map[string]string {
	files := map[string]string{}
	for _, folder := range []string{"inbox/done", "inbox/failed"} {
		in.must(fs.WalkDir(os.DirFS(in.Dir), folder, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.Contains(name, "/.crumbs") {
				files[name] = in.read(filepath.Join(in.Dir, name))
			}
			return err
		}))
	}
	return files
}

func (in *installation) read(path string) string {
	in.T.Helper()
	content, err := os.ReadFile(path)
	in.must(err)
	return string(content)
}

func (in *installation) must(err error) {
	in.T.Helper()
	if err != nil {
		in.T.Fatal(err)
	}
}
