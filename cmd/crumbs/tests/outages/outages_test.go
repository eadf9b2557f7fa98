// Package outages_test drops a command's connection to the database at one request
// after another. CI tries a few requests of each command. To try them all:
//
//	go test ./cmd/crumbs/tests/outages -v -timeout 1h -requests 1000
package outages_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
	"crumbs/pg/pgtest"
)

var requestCount = flag.Int64("requests", 2, "requests of each command at which to drop the connection")

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site has work for every command, and can be put back as it was.
type site struct {
	*clitest.Crumbs
	relay   *relay
	receipt string
}

func newSite(t *testing.T) *site {
	s := &site{Crumbs: clitest.External(t)}
	s.DataDir, s.relay = filepath.Join(s.Dir, "data"), newRelay(t, s.URL)
	s.Expect(0, "run", "--inbox", "inbox")
	s.Write("roster.csv", []byte("Employee id,Former ids,End date\nE-1,OLD-1,\nE-2,,\nE-3,,\nE-4,,\n"))
	s.Write("later.csv", []byte("Employee id,Former ids,End date\nE-1,OLD-1,\nE-3,,"+clitest.Ago(5).String()+"\n"))
	s.Expect(0, "roster", "load", "roster.csv", "--yes")
	s.Expect(0, "hold", "add", "E-1", "--case", "kept")
	s.Expect(0, "hold", "add", "E-2", "--case", "closed")
	for _, person := range []string{"E-1", "OLD-1", "E-2", "E-3", "E-4"} {
		s.WriteJSON("inbox/"+person+".jsonl", clitest.Day(person, 3, 4), clitest.Day(person, 10, 4))
	}
	s.WriteJSON("inbox/expired.jsonl", clitest.Day("E-1", 40, 4), clitest.Day("E-2", 40, 4))
	s.Expect(0, "run", "--inbox", "inbox", "--backup", "backup")
	s.receipt = clitest.JSON[struct{ Receipt string }](s.Crumbs, 0, "erase", "E-4", "--yes").Receipt
	s.Expect(0, "hold", "release", "--case", "closed")
	s.WriteJSON("inbox/new.jsonl", clitest.Day("E-3", 2, 4), clitest.Day("E-3", 3, 6))
	s.WriteGPX("inbox/E-3/new.gpx", clitest.Day("E-3", 4, 4).Points...)
	s.WriteJSON("source/more.jsonl", clitest.Day("E-2", 2, 4))
	return s
}

// save gives a function that puts the database and the files back as they are now.
func (s *site) save() (putBack func(*testing.T)) {
	config, err := pgx.ParseConfig(pgtest.Admin(s.T, s.URL))
	must(s.T, err)
	name, copied := config.Database, s.T.TempDir()
	config.Database = "postgres"
	admin, err := pgx.ConnectConfig(s.T.Context(), config)
	must(s.T, err)
	s.T.Cleanup(func() { admin.Close(s.T.Context()) })
	execute := func(t *testing.T, format string) {
		_, err := admin.Exec(t.Context(), fmt.Sprintf(format, name))
		must(t, err)
	}
	execute(s.T, `CREATE DATABASE %s_saved TEMPLATE %[1]s`)
	must(s.T, exec.Command("cp", "-a", s.Dir+"/.", copied).Run())
	return func(t *testing.T) {
		execute(t, `DROP DATABASE %s WITH (FORCE)`)
		execute(t, `CREATE DATABASE %s OWNER %[1]s TEMPLATE %[1]s_saved`)
		must(t, os.RemoveAll(s.Dir))
		must(t, exec.Command("cp", "-a", copied+"/.", s.Dir).Run())
	}
}

// state lists the days, the holds and the files of days. Batches and backups have new names each time.
func (s *site) state() []string {
	state := slices.Concat(s.Table(), s.SQL(`SELECT DISTINCT employee FROM crumbs.holds WHERE released_at IS NULL`))
	must(s.T, filepath.WalkDir(s.Dir, func(path string, _ fs.DirEntry, err error) error {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		_, dated := day.ParseDate(name)
		if extension := filepath.Ext(path); extension == ".jsonl" && !strings.Contains(path, "/.crumbs/") || extension == ".gpx" || extension == ".crumbs" && dated {
			state = append(state, name)
		}
		return err
	}))
	slices.Sort(state)
	return state
}

// disturb runs the command once undisturbed, and then with a dropped request each time.
func (s *site) disturb(args []string, before func(*testing.T), check func(got, undisturbed clitest.Result)) {
	run := func(dropAt int64) clitest.Result {
		before(s.T)
		s.relay.dropRequest(dropAt)
		return s.Run(append(slices.Clone(args), "--database-url", s.relay.URL)...)
	}
	undisturbed := run(0)
	check(undisturbed, undisturbed)
	total := s.relay.requests.Load()
	count := min(*requestCount, total)
	for i := range count {
		request := 1 + (2*i+1)*total/(2*count)
		got := run(request)
		if strings.Contains(got.Stderr, "goroutine ") {
			s.T.Errorf("request %d: %s", request, got.Stderr)
		}
		if check(got, undisturbed); s.T.Failed() {
			s.T.Fatalf("request %d of %d was dropped, and the exit code is %d:\n%s", request, total, got.Code, got.Output())
		}
	}
	s.T.Logf("dropped %d of %d requests", count, total)
}

func (s *site) eachCommand(commands []string, test func(*site, []string)) {
	for _, command := range commands {
		s.T.Run(command, func(t *testing.T) {
			own := *s
			own.Crumbs = new(*s.Crumbs)
			own.T = t
			test(&own, strings.Fields(strings.NewReplacer("RECEIPT", s.receipt, "DATE", clitest.Ago(3).String()).Replace(command)))
		})
	}
}

// changing matches times, durations and hashes.
var changing = regexp.MustCompile(`\d\d:\d\d(:\d\d)?(\.\d+)?|[0-9a-f]{20,}|[sS]econds": *\d+|lasted [^.]+`)

func TestAnAnswerIsWholeOrTheCommandFails(t *testing.T) {
	t.Parallel()
	newSite(t).eachCommand([]string{
		"get E-1 --all", "list", "log --employee E-2", "hold list", "policy show", "roster show", "inbox list", "source list", "backup list", "key show",
		"incident list", "status", "verify", "verify --receipt RECEIPT", "report --format json",
		"purge --dry-run", "run --inbox inbox --dry-run", "erase E-1 E-3", "policy set --retention-days 5", "roster load later.csv",
	}, func(s *site, args []string) {
		s.disturb(append(args, "--json"), func(*testing.T) {}, func(got, undisturbed clitest.Result) {
			same := changing.ReplaceAllString(got.Stdout, "") == changing.ReplaceAllString(undisturbed.Stdout, "")
			if undisturbed.Code != 0 || got.Code != 1 && (got.Code != 0 || !same) {
				s.T.Errorf("undisturbed, the exit code is %d:\n%s", undisturbed.Code, undisturbed.Output())
			}
		})
	})
}

func TestAChangeIsWholeOrFailsAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	putBack := s.save()
	s.eachCommand([]string{
		"run --inbox inbox --source source --backup backup", "import source", "purge", "erase E-1 E-3 --yes", "retract E-3 --from DATE --to DATE --yes",
		"hold add E-3 --case new", "policy set --retention-days 5 --yes", "roster load later.csv --yes", "backup backup", "export E-1 --out E-1.zip",
	}, func(s *site, args []string) {
		var want []string
		s.disturb(args, putBack, func(got, undisturbed clitest.Result) {
			if got.Code == 1 {
				s.Expect(0, args...)
			} else if got.Code != 0 {
				s.T.Error("the command neither did its work nor failed")
			}
			if want == nil {
				want = s.state()
			} else if state := s.state(); !slices.Equal(state, want) {
				s.T.Errorf("the state is\n%s\nwant\n%s", strings.Join(state, "\n"), strings.Join(want, "\n"))
			}
			s.Expect(0, "verify")
		})
	})
}
