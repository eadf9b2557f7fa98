package ingest

import (
	"maps"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/pg"
	"crumbs/pg/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writer is an import that is handed its batches.
type writer struct {
	*run
	t   *testing.T
	db  *pg.DB
	url string
}

func newWriter(t *testing.T) writer {
	url := pgtest.URL(t)
	db, err := pg.OpenOrCreate(t.Context(), pg.Location{URL: url})
	check(t, err)
	t.Cleanup(func() { db.Close() })
	r := &run{store: db}
	r.rules, err = db.Rules(t.Context())
	check(t, err)
	r.staff = db.Roster(r.rules)
	r.settings = r.rules.Settings(day.Zones{Of: func(string) *time.Location { return time.UTC }})
	r.cache.init(r)
	return writer{r, t, db, url}
}

// dry goes on as a dry run.
func (w writer) dry() {
	store := newDryRunStore(w.db, &w.space)
	w.store = store
	w.t.Cleanup(func() {
		store.close()
		check(w.t, w.space.Close())
	})
}

// part has a point at each of the minutes after noon, a kilometre a minute apart.
func (w writer) part(age int, minutes ...int) (part *day.Part) {
	noon := (day.DateOf(w.rules.Now, time.UTC) - day.Date(age)).UTC().Add(12 * time.Hour).Unix()
	var trail day.Trail
	for _, minute := range minutes {
		trail.Add(&day.Fix{Point: day.Point{Time: noon + 60*int64(minute), Lat: 50 + float64(minute)/100, Lon: 8}, HasTime: true})
	}
	check(w.t, w.settings.Replay(&trail, []string{"E-1"}, func(p *day.Part, _ *outcome.Counts) error {
		part = p
		return nil
	}))
	return part
}

type counts = map[outcome.Reason]int64

// expect writes the parts as one batch.
func (w writer) expect(what string, documents, points counts, parts ...*day.Part) {
	w.t.Helper()
	j := &job{unfinished: len(parts) + 1}
	var items []item
	for _, part := range parts {
		items = append(items, item{part: part, job: j})
	}
	check(w.t, w.writeBatch(w.t.Context(), items))
	gotDocuments, gotPoints := maps.Collect(j.result.Documents.All()), maps.Collect(j.result.Points.All())
	if !maps.Equal(gotDocuments, documents) || !maps.Equal(gotPoints, points) {
		w.t.Errorf("%s: documents %v and points %v, want %v and %v", what, gotDocuments, gotPoints, documents, points)
	}
}

func TestEachPartAndPointIsCountedOnceInARealAndInADryRun(t *testing.T) {
	const stored, merged, unchanged = outcome.Stored, outcome.Merged, outcome.Unchanged
	for dryFrom, name := range []string{"dry", "dry over a stored day", "real"} {
		t.Run(name, func(t *testing.T) {
			w := newWriter(t)
			if dryFrom == 0 {
				w.dry()
			}
			w.expect("a new day in three parts", counts{stored: 1, merged: 1, unchanged: 1}, counts{stored: 3, unchanged: 2},
				w.part(2, 1, 2), w.part(2, 2, 3), w.part(2, 1))
			if dryFrom == 1 {
				w.dry()
			}
			w.expect("the whole day again", counts{unchanged: 1}, counts{unchanged: 3}, w.part(2, 1, 2, 3))
			w.expect("some of it again", counts{unchanged: 1}, counts{unchanged: 1}, w.part(2, 2))
			w.expect("one more point", counts{merged: 1}, counts{stored: 1, unchanged: 1}, w.part(2, 3, 4))
			w.expect("that point again", counts{unchanged: 1}, counts{unchanged: 2}, w.part(2, 1, 4))
			ids, err := w.db.EmployeeIDs(t.Context(), "")
			if err != nil || len(ids) != min(dryFrom, 1) {
				t.Errorf("the table has days of %q (%v)", ids, err)
			}
		})
	}
}

func TestTheRulesAreAskedAgainUnderTheLock(t *testing.T) {
	w := newWriter(t)
	w.expect("an expired day", counts{outcome.Expired: 1}, counts{outcome.Expired: 2}, w.part(40, 1, 2))
}

func TestNothingIsMergedIntoAnEditedRow(t *testing.T) {
	w := newWriter(t)
	w.expect("a new day", counts{outcome.Stored: 1}, counts{outcome.Stored: 1}, w.part(2, 1))
	conn, err := pgx.Connect(t.Context(), w.url)
	check(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `UPDATE crumbs.tracking SET doc = jsonb_set(doc, '{thresholdM}', '7')`)
	check(t, err)
	w.expect("more of it", counts{outcome.Damaged: 1}, counts{outcome.InRejectedInput: 2}, w.part(2, 2, 3))
}
