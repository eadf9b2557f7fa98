package backfill

import (
	"context"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"crumbs/importers/bucket"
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
	if path == "" || filepath.IsAbs(path) || bucket.IsURL(path) {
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

// located gives the inputs ready to be read, with this machine's own credentials.
func (b batch) located() (inputs []source.Input, err error) {
	for _, input := range b.Inputs {
		if bucket.IsURL(input.Path) {
			client, err := bucket.Default()
			if err != nil {
				return nil, err
			}
			input = client.Attach(input)
		}
		inputs = append(inputs, b.locate(input))
	}
	return inputs, nil
}

// nameAsTyped undoes locate.
func (b batch) nameAsTyped(problems []ingest.Problem) {
	prefix := redact.Printable(b.Dir + "/./")
	for i := range problems {
		problems[i].File = strings.TrimPrefix(problems[i].File, prefix)
	}
}

// unseen marks the inputs that this machine does not see as they were listed.
func (b batch) unseen(ctx context.Context) ([]bool, error) {
	const atOnce = 16 // in a bucket, each is a request
	inputs, err := b.located()
	if err != nil {
		return nil, err
	}
	marks := make([]bool, len(b.Inputs))
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(atOnce)
	for i, input := range inputs {
		all.Go(func() error {
			visible, err := input.Visible(ctx)
			marks[i] = !visible
			return err
		})
	}
	return marks, all.Wait()
}
