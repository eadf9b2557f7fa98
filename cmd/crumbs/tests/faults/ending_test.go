package faults_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crumbs/pg/pgtest"
)

// ending is what must not depend on a fault.
type ending struct {
	table, inbox   []string
	filesDestroyed string // by the ledger
}

// recovers has the next run finish the night.
func (s *site) recovers(want ending, args ...string) {
	s.T.Helper()
	if next := s.Run(append([]string{"run"}, args...)...); next.Code != 0 && next.Code != 3 {
		s.T.Fatalf("the next run's exit code is %d:\n%s", next.Code, next.Output())
	}
	got := s.ending()
	s.same("the table", got.table, want.table)
	s.same("the inbox", got.inbox, want.inbox)
	if got.filesDestroyed != want.filesDestroyed {
		s.T.Errorf("the ledger counts %s files destroyed, want %s", got.filesDestroyed, want.filesDestroyed)
	}
}

func (s *site) same(what string, got, want []string) {
	s.T.Helper()
	without := func(a, b []string) []string {
		return slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) })
	}
	if !slices.Equal(got, want) {
		s.T.Errorf("%s has %d entries, want %d; it lacks %q and should not have %q", what, len(got), len(want), without(want, got), without(got, want))
	}
}

// ending also checks that the database is sound, and that nothing is left over.
func (s *site) ending() ending {
	s.T.Helper()
	s.checkLeftovers()
	_, disconnect := s.Connect() // one start of the server for all of these
	defer disconnect()
	s.Expect(0, "verify")
	return ending{
		table: s.Table(), inbox: s.inboxFiles(),
		filesDestroyed: s.SQL(`SELECT coalesce(sum((body #>> '{totals,destroyed}')::int), 0) FROM crumbs.ledger WHERE kind LIKE '%sweep'`)[0],
	}
}

func (s *site) checkLeftovers() {
	s.T.Helper()
	for _, pattern := range []string{s.TempDir + "/*", s.path(".crumbs-*"), s.path("reports/.crumbs-*"), s.path("reports/*.draft"), s.path("inbox/.crumbs/draft"), s.DataDir + "/*/data.new"} {
		if left, _ := filepath.Glob(pattern); left != nil {
			s.T.Errorf("temporary files are left: %q", left)
		}
	}
	places := []string{s.Dir}
	if s.URL == "" {
		s.eventually("the server's end", func() bool {
			_, err := os.Stat(s.DataDir + "/private-db/data/postmaster.pid")
			return err != nil
		})
		places = append(places, s.DataDir)
	}
	for _, place := range places {
		if found := pgtest.FilesContaining(s.T, place, []byte(goneEmployee)); found != nil {
			s.T.Errorf("a destroyed day is still in %q", found)
		}
	}
}

var batch = regexp.MustCompile(`\d{8}T\d{6}Z-\w+/`)

// inboxFiles leaves out batches, and empty folders where uploads arrive: those are given an hour.
func (s *site) inboxFiles() (files []string) {
	inbox := os.DirFS(s.path("inbox"))
	s.must(fs.WalkDir(inbox, ".", func(name string, e fs.DirEntry, err error) error {
		line := batch.ReplaceAllString(name, "")
		switch {
		case err != nil, strings.HasPrefix(name, ".crumbs"):
		case e.IsDir():
			if inner, _ := fs.ReadDir(inbox, name); len(inner) == 0 && batch.MatchString(name+"/") {
				files = append(files, line+"/")
			}
		case strings.HasSuffix(name, ".why-failed.txt"):
			files = append(files, line)
		default:
			var content []byte
			content, err = fs.ReadFile(inbox, name)
			files = append(files, fmt.Sprintf("%s %.4x", line, sha256.Sum256(content)))
		}
		return err
	}))
	slices.Sort(files)
	return files
}
