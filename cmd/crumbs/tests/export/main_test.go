package export_test

import (
	"archive/zip"
	"encoding/csv"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

type result struct {
	SHA256, PublicKey string
	People            int `json:"employees"`
	Days, Points      int
	RawFiles          []string
}

// pack is a package's files, by name.
type pack map[string]string

// export runs the command, and reads the package back.
func export(c *clitest.Crumbs, code int, args ...string) (result, pack) {
	c.T.Helper()
	told := clitest.JSON[result](c, code, append([]string{"export", "--out", "out.zip"}, args...)...)
	archive, err := zip.OpenReader(filepath.Join(c.Dir, "out.zip"))
	must(c.T, err)
	defer archive.Close()
	files := pack{}
	for _, member := range archive.File {
		content, err := fs.ReadFile(archive, member.Name)
		must(c.T, err)
		files[member.Name] = string(content)
	}
	return told, files
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p pack) says(t *testing.T, name string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(strings.ReplaceAll(p[name], "\u00a0", " "), text) {
			t.Errorf("%s lacks %q", name, text)
		}
	}
}

func (p pack) lacks(t *testing.T, texts ...string) {
	t.Helper()
	for name, content := range p {
		for _, text := range texts {
			if strings.Contains(strings.ToLower(name+content), strings.ToLower(text)) {
				t.Errorf("%s has %q", name, text)
			}
		}
	}
}

// lines gives those of a CSV file below its heading.
func lines(t *testing.T, text string) [][]string {
	t.Helper()
	all, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	must(t, err)
	return all[1:]
}
