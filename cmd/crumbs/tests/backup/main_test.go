package backup_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

const anna, bert = "E-ANNA-7301", "E-BERT-5512"

type refreshed struct {
	State              string
	Encrypted          bool
	Days, DatesWritten int
	Repaired           []string
}

type restored struct {
	Days, Expired, Missing int
	Damaged                []struct{ Name, Date string }
	Reimported             struct{ Done int }
	InboxesLeft            []string
}

// site is an installation whose backup has three dates of anna and bert.
type site struct {
	*clitest.Crumbs
	place      string
	identities []age.Identity
	keyFlags   []string // for a restore
}

func newSite(c *clitest.Crumbs, encrypted bool) *site {
	s := &site{Crumbs: c, place: filepath.Join(c.Dir, "backup")}
	for _, person := range []string{anna, bert} {
		s.store(clitest.Day(person, 2, 40), clitest.Day(person, 10, 40), clitest.Day(person, 25, 40))
	}
	var flags []string
	if encrypted {
		identity, err := age.GenerateX25519Identity() //nolint:staticcheck // the kind of key that most people have
		s.must(err)
		s.identities, flags = []age.Identity{identity}, []string{"--encrypt-to", identity.Recipient().String()}
		s.keyFlags = []string{"--identity", filepath.Join(c.Dir, c.Write("backup.key", []byte("# a key\r\n"+identity.String()+"\r\n")))}
	}
	if first := s.refresh(0, flags...); first.Days != 6 || first.DatesWritten != 3 || first.Encrypted != encrypted {
		c.T.Fatalf("the first backup: %+v", first)
	}
	return s
}

// plainAndEncrypted runs a test on both kinds of backup.
func plainAndEncrypted(t *testing.T, install func(*testing.T) *clitest.Crumbs, test func(*testing.T, *site)) {
	t.Parallel()
	for name, encrypted := range map[string]bool{"plain": false, "encrypted": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newSite(install(t), encrypted))
		})
	}
}

func (s *site) must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

func (s *site) store(docs ...day.Document) { s.Import(0, s.WriteJSON("days.jsonl", docs...)) }

func (s *site) refresh(code int, flags ...string) refreshed {
	s.T.Helper()
	return clitest.JSON[refreshed](s.Crumbs, code, append([]string{"backup", s.place}, flags...)...)
}

// restore loads the backup into a new database, which has the site's clock.
func (s *site) restore(code int, flags ...string) (*clitest.Crumbs, restored) {
	s.T.Helper()
	other := clitest.External(s.T)
	if s.Clock != nil {
		other.URL, other.Clock = "", s.Clock
	}
	other.Dir = s.Dir
	return other, clitest.JSON[restored](other, code, slices.Concat([]string{"restore", s.place}, s.keyFlags, flags)...)
}

// holds searches the unpacked content. It fails the test if a file escapes the search.
func (s *site) holds(text string) (found bool) {
	s.T.Helper()
	searched := map[string]bool{"manifest.json": true, "manifest-copy.json": true}
	clitest.UnpackBackup(s.T, s.place, func(name string, content []byte) {
		searched[name], found = true, found || bytes.Contains(content, []byte(text))
	}, s.identities...)
	for _, path := range s.files("") {
		if !searched[filepath.Base(path)] {
			s.T.Errorf("%s is not in the manifest", path)
		}
	}
	return found
}

func (s *site) files(prefix string) []string {
	paths, err := filepath.Glob(filepath.Join(s.place, prefix+"*"))
	s.must(err)
	return paths
}

// unmount hides the backup until the result is called.
func (s *site) unmount() (remount func()) {
	s.must(os.Rename(s.place, s.place+".away"))
	return func() { s.must(os.Rename(s.place+".away", s.place)) }
}

func id(person string, age int) string {
	return day.ID{Date: clitest.Ago(age), Employee: person}.String()
}

func wantSame(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
