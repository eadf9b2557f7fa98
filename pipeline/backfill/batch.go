package backfill

import (
	"os"
	"path/filepath"
	"strings"

	"crumbs/importers/source"
	"crumbs/model/redact"
	"crumbs/pipeline/ingest"
)

// batch is the content of one job.
type batch struct {
	Dir    string         // where the command was typed
	Inputs []source.Input // with paths as import would name them

	isolated, reserved bool // as in pg.QueuedBatch
}

// absolute does not clean the path, because what ".." means depends on symbolic
// links. It inserts "/./" so that nameAsTyped can find the prefix that it added.
func absolute(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return dir + "/./" + path
}

// locate makes an input's paths right from any working directory.
func (b batch) locate(input source.Input) source.Input {
	files := input.Files
	input.Path, input.Files = absolute(b.Dir, input.Path), nil
	for _, file := range files {
		input.Files = append(input.Files, absolute(b.Dir, file))
	}
	return input
}

func (b batch) located(yield func(source.Input) bool) {
	for _, input := range b.Inputs {
		if !yield(b.locate(input)) {
			return
		}
	}
}

// nameAsTyped undoes locate.
func (b batch) nameAsTyped(problems []ingest.Problem) {
	prefix := redact.Printable(b.Dir + "/./")
	for i := range problems {
		problems[i].File = strings.TrimPrefix(problems[i].File, prefix)
	}
}

// visible reports whether an input's files can be opened, and have the size
// that they were listed with.
func visible(input source.Input) bool {
	var size int64
	for _, path := range input.Names() {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return false
		}
		file, err := os.Open(path)
		if err != nil {
			return false
		}
		file.Close()
		size += info.Size()
	}
	return size == input.Size
}
