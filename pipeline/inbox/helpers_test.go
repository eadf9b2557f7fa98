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
	skew        time.Duration // of the database's clock against the host's
	sweepNumber int64
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	ib, err := OpenOrCreate(filepath.Join(t.TempDir(), "inbox"), ledger.DatabaseID{1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(ib.Close)
	f := &fixture{Inbox: ib, t: t, sweepNumber: 1, rules: &retention.Rules{
		Now: time.Now().Add(time.Minute), Policy: retention.Default(), Key: retention.Key{2}, History: []retention.PolicyPeriod{{Days: 30}},
	}}
	ib.hostNow = func() time.Time { return f.rules.Now.Add(-f.skew) }
	return f
}

// skewDatabase moves the database's clock alone.
func (f *fixture) skewDatabase(d time.Duration) {
	f.pass(d)
	f.skew += d
}

func (f *fixture) setRetention(days int) {
	f.pass(time.Second)
	f.rules.Policy.RetentionDays, f.rules.History = days, append(f.rules.History, retention.PolicyPeriod{Since: f.rules.Now, Days: days})
}

func (f *fixture) erase(employee string) {
	f.pass(time.Second)
	f.rules.Erasures = map[retention.Person]retention.Erasure{f.rules.Key.Person(employee): {At: f.rules.Now, Through: f.today()}}
}

func (f *fixture) holdings() (h retention.Holdings) {
	survey, err := f.Survey(f.rules)
	f.must(err)
	h.CountFiles(f.rules, &survey.FileSummary)
	return h
}

func (f *fixture) wantRemains(employee string, want retention.Remains) {
	f.t.Helper()
	if got := f.holdings().Erased[f.rules.Key.Person(employee)]; got != want {
		f.t.Fatalf("of %s there is %+v, want %+v", employee, got, want)
	}
}

// identify gives the result to every waiting upload that an erasure reads.
func (f *fixture) identify(result ingest.Result) {
	f.must(f.Identify(f.rules, func(intake *Intake) error {
		for result.Input = range intake.Inputs() {
			f.must(intake.Finished(result))
		}
		return nil
	}))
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
	clear(f.identified) // as in the next command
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
