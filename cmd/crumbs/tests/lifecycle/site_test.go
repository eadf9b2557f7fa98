package lifecycle_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/jackc/pgx/v5"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

// An employee id is idPrefix and a digit. idMark occurs nowhere else, and has no letter case.
const (
	idLetter, idMark = "E", "_80417_"
	idPrefix         = idLetter + idMark
)

var people = []string{idPrefix + "1", idPrefix + "2", idPrefix + "3"}

// site is one installation with its model.
type site struct {
	model
	t    *testing.T
	c    *clitest.Crumbs
	conn *pgx.Conn
	// disconnect also stops the server.
	disconnect func()
	// databaseDir has the files in which no byte of a destroyed day may be left.
	databaseDir string
	// random chooses the steps. The checks have a source of their own, so that a
	// new check changes no sequence.
	random, sampler *rand.Rand
	offset          time.Duration // of the server's clock

	// habits multiply the weights of steps. A site that seldom does some things, and
	// does others often, reaches states that an even mix would seldom reach.
	habits map[string]int
	// A diligent site purges every day, with its inbox in reach.
	diligent bool
	// A watched site makes a report after every step. Not all are, since a report
	// records what is overdue, and so would cover for a command that forgets to.
	watched bool

	// strayInbox says that a run has made a second inbox where the first was mounted.
	strayInbox bool
	backup     *backupCopy // nil if there is none
	purgeJob   time.Time   // when purge or run last ran
	failed     []period    // those that a report has called not compliant
	names      int         // how many files and cases have been named
	history    []string

	searched time.Time
	found    map[sighting]bool
	content  bytes.Buffer // of the file being searched
	tally    map[string]int
}

func newSite(t *testing.T, seed uint64) *site {
	install := clitest.PrivateWithClock
	if seed%5 == 0 {
		install = clitest.ExternalWithClock
	}
	s := &site{
		t: t, c: install(t), tally: map[string]int{},
		random: rand.New(rand.NewPCG(seed, 0)), sampler: rand.New(rand.NewPCG(seed, 1)),
		diligent: seed%3 == 0, watched: seed%2 == 0,
	}
	s.habits = map[string]int{}
	for _, st := range steps {
		s.habits[st.name] = pick(s, 1, 3, 3, 12)
	}
	zone, err := time.LoadLocation(pick(s, "UTC", "Pacific/Auckland", "Pacific/Honolulu", "Europe/Berlin", "America/Chicago"))
	s.must(err)
	// The start depends on the seed alone. Time then passes in whole hours, so the
	// seconds that the commands take never carry the clock across an expiry.
	s.model = newModel(time.Date(2035, 1, 1+s.random.IntN(365), s.random.IntN(24), 5, 0, 0, time.UTC), zone)
	s.offset = time.Until(s.now)
	s.c.Clock.SetOffset(s.offset)
	s.c.Env = []string{"CRUMBS_TIMEZONE=" + zone.String(), "CRUMBS_SETTLE=0s", "CRUMBS_EMPLOYEE_PATTERN=" + idPrefix + "[0-9]"}
	s.note("zone %s, diligent %t, watched %t, external %t", zone, s.diligent, s.watched, s.c.URL != "")

	s.crumbs([]int{0}, "migrate")
	s.connect()
	s.run()
	return s
}

// connect also sets a new database up for the checks.
func (s *site) connect() {
	admin := *s.c
	if admin.URL != "" {
		admin.URL = pgtest.Admin(s.t, admin.URL)
	}
	s.conn, s.disconnect = admin.Connect()
	// On a server of the user's own, crumbs cannot reach the write-ahead log.
	if s.databaseDir = s.c.DataDir; admin.URL != "" {
		s.databaseDir = filepath.Join(s.c.Clock.ServerDir, "private-db", "data", "base")
	}
	s.sql(`ALTER SYSTEM SET fsync = off`)
	s.sql(`SELECT pg_reload_conf()::text`)
	s.sql(`CREATE ROLE reader`)
	s.sql(`GRANT USAGE ON SCHEMA crumbs TO reader`)
	s.sql(`GRANT SELECT (id, doc, expires_at) ON crumbs.tracking TO reader`)
}

// crumbs runs a command of a step, which must exit with one of the codes.
func (s *site) crumbs(codes []int, args ...string) clitest.Result {
	s.t.Helper()
	s.note("crumbs %s", strings.Join(args, " "))
	s.tick()
	return s.ask(codes, args...)
}

// ask is crumbs for a check, which the history leaves out.
func (s *site) ask(codes []int, args ...string) clitest.Result {
	s.t.Helper()
	result := s.c.Run(args...)
	if !slices.Contains(codes, result.Code) {
		s.t.Fatalf("crumbs %s: exit code %d, want one of %v\n%s", strings.Join(args, " "), result.Code, codes, result.Output())
	}
	return result
}

func decode[T any](s *site, result clitest.Result) (value T) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(result.Stdout), &value); err != nil {
		s.t.Fatalf("%v\n%s", err, result.Output())
	}
	return value
}

// sql gives the one column of a statement's rows.
func (s *site) sql(statement string) []string {
	s.t.Helper()
	rows, _ := s.conn.Query(s.t.Context(), statement, pgx.QueryExecModeSimpleProtocol)
	column, err := pgx.CollectRows(rows, pgx.RowTo[string])
	s.must(err)
	return column
}

// await ends the test unless the condition comes to hold.
func (s *site) await(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("still waiting for %s", what)
		}
	}
}

func (s *site) note(format string, args ...any) {
	s.history = append(s.history, "      "+fmt.Sprintf(format, args...))
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.c.Dir, name) }

func (s *site) newName(kind string) string {
	s.names++
	return fmt.Sprintf("%s-%03d", kind, s.names)
}

func pick[T any](s *site, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *site) oneIn(n int) bool { return s.random.IntN(n) == 0 }

// someDate favours the newest days and those about to expire.
func (s *site) someDate() date {
	last := min(s.retention, phoneDays)
	return s.today() - date(max(0, pick(s, 0, 0, 1, 2, last-3, last-2, last-2, last-1, last-1, last-1, last, last+4, s.retention-1)))
}

// someSpelling gives the id as an operator might type it.
func (s *site) someSpelling(person string) string {
	return pick(s, person, person, strings.ToLower(person))
}
