package verify

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"pgregory.net/rapid"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pg/pgtest"
	"crumbs/pg/private"
	"crumbs/pipeline/sample"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

type fixture struct {
	*testing.T
	url string
	db  *pg.DB
}

func open(t *testing.T, url string) fixture {
	db, err := pg.OpenOrCreate(t.Context(), pg.Location{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return fixture{t, url, db}
}

func yesterday(employee string) day.Row {
	return day.Row{Document: sample.Day(1, day.ID{Date: day.DateOf(time.Now(), time.UTC) - 1, Employee: employee}, 4, time.UTC)}
}

// store writes the employees' days in one transaction.
func (f fixture) store(employees ...string) {
	batch := pg.Batch{FirstExpiry: time.Now()}
	var rows []day.Row
	for _, employee := range employees {
		row := yesterday(employee)
		rows, batch.IDs = append(rows, row), append(batch.IDs, row.ID)
	}
	err := f.db.Write(f.Context(), batch, func(existing pg.Existing) (changes pg.Changes, _ error) {
		for _, row := range rows {
			changes.Insert = append(changes.Insert, pg.SealedRow{Row: row, Seal: existing.Rules.Key.Seal(&row)})
		}
		return changes, nil
	})
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) sql(statement string) {
	f.Helper()
	conn, err := pgx.Connect(f.Context(), f.url)
	if err == nil {
		defer conn.Close(f.Context())
		_, err = conn.Exec(f.Context(), statement)
	}
	if err != nil {
		f.Fatal(err)
	}
}

// check fails the test unless it reads so many rows and finds these faults.
func (f fixture) check(scope Scope, rows int64, codes ...ledger.FaultCode) *Result {
	f.Helper()
	result, err := Check(f.Context(), f.db, scope)
	if err != nil {
		f.Fatal(err)
	}
	var found []ledger.FaultCode
	for _, fault := range result.Found {
		found = append(found, fault.Code)
	}
	if result.Rows != rows || !slices.Equal(found, codes) || result.Unchecked != "" {
		f.Errorf("read %d rows and found %v, want %d and %v: %q %s", result.Rows, found, rows, codes, result.Faults, result.Unchecked)
	}
	return result
}

func editThreshold(metres int) string {
	return fmt.Sprintf(`UPDATE crumbs.tracking SET doc = doc || '{"thresholdM":%d}' WHERE id LIKE '%%:A'`, metres)
}

func TestOnlyChangedRowsAreRead(t *testing.T) {
	f := open(t, pgtest.URL(t))
	f.store("A", "B", "C")
	f.check(ChangedRows, 3)
	f.check(ChangedRows, 0)
	f.store("D", "E")
	f.sql(`VACUUM FREEZE`)
	f.check(ChangedRows, 2)
	f.check(EveryRow, 5)

	f.sql(editThreshold(7))
	f.check(ChangedRows, 3, ledger.RowsEdited)
	f.check(ChangedRows, 1, ledger.RowsEdited)
	f.sql(`UPDATE crumbs.checks SET row_groups = row_groups || gen_random_uuid(), objects = '[]'; ALTER TABLE crumbs.tracking DISABLE ROW LEVEL SECURITY`)
	f.check(ChangedRows, 1, ledger.ObjectsChanged, ledger.RowsEdited)
}

func TestAFaultOutlivesItsTracesAndIsRecordedOnce(t *testing.T) {
	f := open(t, pgtest.URL(t))
	f.store("A")
	f.sql(editThreshold(7))
	entries := f.check(ChangedRows, 1, ledger.RowsEdited).Entries
	f.check(ChangedRows, 1, ledger.RowsEdited)
	f.sql(editThreshold(int(yesterday("A").ThresholdM)))
	if result := f.check(ChangedRows, 1); result.FaultCount != 1 || len(result.Open.Faults) != 1 || result.Entries != entries+1 {
		t.Errorf("%d entries, were %d; open: %v", result.Entries, entries, result.Faults)
	}
}

func TestAReadOnlyDatabaseIsChecked(t *testing.T) {
	f := open(t, pgtest.URL(t))
	f.store("A", "B")
	f.sql(editThreshold(7) + `; DROP POLICY hide_expired ON crumbs.tracking; ALTER ROLE CURRENT_USER SET default_transaction_read_only = on`)
	if result := open(t, f.url).check(EveryRow, 2, ledger.ObjectsChanged, ledger.RowsEdited); result.Unrecorded == "" {
		t.Error("the faults are said to be on record")
	}
}

func TestARestoredDatabaseIsReadOnceAndIntact(t *testing.T) {
	f := open(t, pgtest.URL(t))
	f.store("A", "B")
	f.check(ChangedRows, 2)
	run := func(name, input string, args ...string) string {
		program, err := private.Program(name)
		if err != nil {
			t.Fatal(err)
		}
		command := exec.Command(program, args...)
		command.Stdin = strings.NewReader(input)
		output, err := command.Output()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		return string(output)
	}
	restored := pgtest.URL(t)
	run("psql", run("pg_dump", "", "--schema=crumbs", "--no-owner", f.url), "--set=ON_ERROR_STOP=1", restored)
	f = open(t, restored)
	f.check(ChangedRows, 2)
	f.check(ChangedRows, 0)
}

// The check runs no schema validator on a row that passes, so it must be the stricter of the two.
func TestNoRowThatBreaksTheSchemaPasses(t *testing.T) {
	rules, row := &retention.Rules{Now: time.Now(), Policy: retention.Default()}, yesterday("A")
	stored := pg.StoredRow{
		RowMeta:    pg.RowMeta{ID: row.ID, RawID: row.ID.String(), ExpiresAt: time.Unix(row.ExpiresAt, 0), Seal: rules.Key.Seal(&row)},
		PointCount: len(row.Points), Doc: row.AppendJSON(nil),
	}
	if _, err := checkRow(rules, stored); err != nil {
		t.Fatal(err)
	}
	values := rapid.SampledFrom([]string{"", "null", "true", "-1", "0.5", "1e9", `""`, `"tracking"`, `"` + row.ID.String() + `"`, "[]", "[91,0]", "[1,2,3]", "{}"})
	var mutate func(rt *rapid.T, text json.RawMessage) json.RawMessage
	mutate = func(rt *rapid.T, text json.RawMessage) json.RawMessage {
		var members map[string]json.RawMessage
		if json.Unmarshal(text, &members) != nil || members == nil {
			return json.RawMessage(values.Draw(rt, "value"))
		}
		name := rapid.SampledFrom(append(slices.Sorted(maps.Keys(members)), "_id", "_rev", "scope", "email", "+5")).Draw(rt, "member")
		if members[name] = mutate(rt, members[name]); len(members[name]) == 0 {
			delete(members, name)
		}
		text, _ = json.Marshal(members)
		return text
	}
	rapid.Check(t, func(rt *rapid.T) {
		for range 20 {
			edited := stored
			edited.Doc = mutate(rt, stored.Doc)
			if broken := Schema(edited.Doc); broken != nil && IsIntact(rules, edited) {
				rt.Fatalf("passed, though %v: %s", broken, edited.Doc)
			}
		}
	})
}
