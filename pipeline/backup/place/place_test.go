package place_test

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"

	"crumbs/pipeline/backup/place"
)

func TestFolder(t *testing.T) { testPlace(t, filepath.Join(t.TempDir(), "new", "backup")) }

// testPlace checks what a backup relies on in any kind of place.
func testPlace(t *testing.T, name string) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	p, err := place.Parse(name)
	must(err)
	wantFiles := func(want ...place.File) {
		t.Helper()
		if got, err := p.List(ctx); err != nil || !slices.Equal(got, want) {
			t.Fatalf("List gives %v, %v; want %v", got, err, want)
		}
	}
	write := func(text string, failure error) error {
		return p.Write(ctx, "a", func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, failure)
		})
	}
	wantFiles()
	must(p.Create(ctx))
	must(write("first", nil))
	must(write("second", nil))
	if err := write("cut", io.ErrUnexpectedEOF); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("a failed write gives %v", err)
	}
	wantFiles(place.File{Name: "a", Size: 6})
	file, err := p.Open(ctx, "a")
	must(err)
	if text, _ := io.ReadAll(file); string(text) != "second" {
		t.Errorf("the file holds %q", text)
	}
	must(file.Close())
	must(p.Remove(ctx, "a", "absent"))
	wantFiles()
	if _, err := p.Open(ctx, "a"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("opening a removed file gives %v", err)
	}
}
