package source_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"crumbs/importers/scratch"
	"crumbs/importers/source"
)

// objects is an origin that has no path on disk.
type objects map[string]string

func (o objects) Open(_ context.Context, _ source.Input, name string) (source.File, error) {
	content := strings.NewReader(o[name])
	return source.File{ReadCloser: io.NopCloser(content), Ranges: io.NewSectionReader(content, 0, content.Size())}, nil
}

func (objects) Version(source.Input) ([]byte, bool) { return nil, false }

func TestInputsNeedNotLieOnDisk(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	origin := objects{"p.cblite2/db.sqlite3": dbMagic + "one ", "p.cblite2/db.sqlite3-wal": logMagic + "log ", "a.zip": zipOf("a.gpx", track)}
	var (
		space scratch.Space
		got   found
	)
	defer space.Close()
	for _, in := range []source.Input{
		{Origin: origin, Path: "p.cblite2", Files: []string{"p.cblite2/db.sqlite3", "p.cblite2/db.sqlite3-wal"}},
		{Origin: origin, Path: "a.zip"},
		source.Stream("piped", strings.NewReader(origin["a.zip"])),
	} {
		check(source.Each(t.Context(), in, &space, nil, func(entry source.Entry) error {
			got.lines = append(got.lines, describe(entry))
			return nil
		}))
	}
	got.expect(t, "p.cblite2 phone one log", "a.zip/a.gpx gpx", "piped/a.gpx gpx")
}
