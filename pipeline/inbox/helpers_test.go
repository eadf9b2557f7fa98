package inbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/outcome"
	"crumbs/model/retention"
	"crumbs/pipeline/ingest"
)

const oneDay = 24 * time.Hour

// fixture is an inbox with rules whose time a test can move.
type fixture struct {
	*Inbox
	t           *testing.T
	rules       *retention.Rules
	sweepNumber int64
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	ib, err := OpenOrCreate(filepath.Join(t.TempDir(), "inbox"), ledger.DatabaseID{1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(ib.Close)
	return &fixture{ib, t, &retention.Rules{Now: time.Now().Add(time.Minute), Policy: retention.Default(), Key: retention.Key{2}}, 1}
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) put(names ...string) {
	for _, name := range names {
		f.must(f.write(name, []byte("content of "+name)))
	}
}

func (f *fixture) pass(d time.Duration) { f.rules.Now = f.rules.Now.Add(d) }

func (f *fixture) today() day.Date { return day.DateOf(f.rules.Now, time.UTC) }

// holding is the result of importing days in UTC that are so many days old.
func (f *fixture) holding(employee string, ages ...int) (result ingest.Result) {
	for _, age := range ages {
		result.Days = append(result.Days, day.ID{Date: f.today() - day.Date(age), Employee: employee})
	}
	result.FirstExpiry = (f.today() + day.Date(f.rules.Policy.RetentionDays-slices.Max(ages))).UTC()
	return result
}

func unreadable() (result ingest.Result) {
	result.Files[outcome.Damaged]++
	result.Problems = []ingest.Problem{{Reason: outcome.Damaged, Cause: "it is damaged"}}
	return result
}

// read gives every input the result.
func (f *fixture) read(choice Choice, result ingest.Result) *Intake {
	intake, err := f.Take(f.t.Context(), f.rules, choice)
	f.must(err)
	for result.Input = range intake.Inputs() {
		f.must(intake.Finished(result))
	}
	return intake
}

func (f *fixture) file(choice Choice, result ingest.Result) Filed {
	filed, err := f.read(choice, result).File(f.rules)
	f.must(err)
	return filed
}

func (f *fixture) sweep() (swept Swept) {
	f.must(f.Sweep(f.t.Context(), f.rules, f.sweepNumber, func(s Swept, _ error) error {
		swept = s
		f.sweepNumber++
		return nil
	}))
	return swept
}

var batchInPath = regexp.MustCompile(`\d{8}T\d{6}Z-\w+/`)

// paths lists files and empty folders, without the inbox's own and the notes.
func (f *fixture) paths() (paths []string) {
	f.must(fs.WalkDir(f.root.FS(), ".", func(name string, e fs.DirEntry, err error) error {
		inner, _ := os.ReadDir(filepath.Join(f.Path, name))
		own := strings.HasPrefix(name, ownFolder) || name == doneFolder || name == failedFolder || strings.HasSuffix(name, noteSuffix)
		if err == nil && !own && (!e.IsDir() || len(inner) == 0) {
			paths = append(paths, name)
		}
		return err
	}))
	return paths
}

func (f *fixture) want(paths ...string) {
	f.t.Helper()
	got := f.paths()
	for i := range got {
		got[i] = batchInPath.ReplaceAllString(got[i], "")
	}
	if slices.Sort(got); !slices.Equal(got, paths) {
		f.t.Fatalf("the inbox holds %q, want %q", got, paths)
	}
}
