package backfill

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"crumbs/importers/source"
	"crumbs/model/retention"
	"crumbs/pg"
)

const (
	// window is how many inputs are in memory, and sorted, at a time.
	window = 20_000
	// Each batch ends by writing what little it has of each date, so there are no
	// more of them than it takes to keep the workers busy.
	batchesPerWorker = 2 * pg.JobsAtOnce
	// Weights are in bytes of device documents.
	gpxDiscount    = 4        // most of GPX is markup, or points that are not stored
	inputWeight    = 32 << 10 // what opening an input costs
	minBatchWeight = 1 << 20
	maxBatchWeight = 256 << 20
)

// plan turns a request into jobs.
type plan struct {
	vault    *vault
	dir      string
	paths    []string
	settings []byte
	token    retention.Token // the same for the same command
	id       pg.BackfillID
}

func newPlan(vault *vault, request Request) (p *plan, err error) {
	p = &plan{vault: vault, paths: request.Paths}
	if p.dir, err = os.Getwd(); err != nil {
		return nil, err
	}
	s := settingsOf(request.Options)
	identity := [][]byte{fmt.Appendf(nil, "%q %t %q", s.Employee, s.FromFolder, s.Zone), request.Options.Roster.Digest()}
	for _, path := range p.paths {
		identity = append(identity, p.canonical(path))
	}
	p.token = vault.key.Token(identity...)
	p.settings, err = vault.seal(s)
	return p, err
}

func (p *plan) canonical(path string) []byte { return []byte(filepath.Clean(absolute(p.dir, path))) }

// versionOf changes when an input is written to. Unlike its Stamp, it is the
// same on every machine and after a restart.
func versionOf(input source.Input) (version []byte) {
	for _, path := range input.Names() {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			version = fmt.Appendln(version, info.Size(), info.ModTime().UnixNano())
		}
	}
	return version
}

// enqueue queues the inputs that an earlier run has not, or that have changed
// since. It closes begun once the first are queued.
func (p *plan) enqueue(ctx context.Context, queue *pg.Queue, workers int, begun chan<- struct{}) error {
	var inputs []source.Input
	begin := sync.OnceFunc(func() { close(begun) })
	flush := func() error {
		defer begin()
		tokens := make([][16]byte, len(inputs))
		for i, input := range inputs {
			tokens[i] = p.vault.key.Token(p.token[:], p.canonical(input.Path), []byte(input.Folder), versionOf(input))
		}
		return queue.Enqueue(ctx, p.id, tokens, func(isNew map[[16]byte]bool) ([]pg.Job, error) {
			fresh := inputs[:0]
			for i, input := range inputs {
				if isNew[tokens[i]] {
					fresh = append(fresh, input)
				}
			}
			return p.vault.jobsOf(p.cut(byDate(fresh), workers))
		})
	}
	for input := range source.Walk(p.paths) {
		if inputs = append(inputs, input); len(inputs) == window || ctx.Err() != nil {
			if err := flush(); err != nil {
				return err
			}
			inputs = inputs[:0]
		}
	}
	return flush()
}

var dateInPath = regexp.MustCompile(`20\d\d[-_./]?[01]\d[-_./]?[0-3]\d`)

// byDate brings together the files that are named after one date, because a
// transaction writes one date. It matters only for speed.
func byDate(inputs []source.Input) []source.Input {
	type dated struct {
		date  string
		place int
	}
	order := make([]dated, len(inputs))
	for i, input := range inputs {
		order[i].place = i
		if dates := dateInPath.FindAllString(input.Path, -1); dates != nil {
			order[i].date = dates[len(dates)-1]
		}
	}
	slices.SortFunc(order, func(a, b dated) int { return cmp.Or(cmp.Compare(a.date, b.date), a.place-b.place) })
	sorted := make([]source.Input, len(inputs))
	for i, d := range order {
		sorted[i] = inputs[d.place]
	}
	return sorted
}

func weightOf(input source.Input) int64 {
	if strings.EqualFold(filepath.Ext(input.Path), ".gpx") {
		return inputWeight + input.Size/gpxDiscount
	}
	return inputWeight + input.Size
}

// cut makes batches of about equal weight.
func (p *plan) cut(inputs []source.Input, workers int) (batches []batch) {
	var total, weight int64
	for _, input := range inputs {
		total += weightOf(input)
	}
	// One less still leaves a batch for a worker that joins a lone backfill.
	enough := min(max(total/int64(batchesPerWorker*workers-1), minBatchWeight), maxBatchWeight)
	first := 0
	for i, input := range inputs {
		if weight += weightOf(input); weight >= enough || i == len(inputs)-1 {
			batches = append(batches, batch{Dir: p.dir, Inputs: inputs[first : i+1]})
			first, weight = i+1, 0
		}
	}
	return batches
}
