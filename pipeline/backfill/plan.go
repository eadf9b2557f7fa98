package backfill

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crumbs/importers/source"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/inputs"
)

const (
	// window is how many inputs are in memory, and sorted, at a time.
	window = 20_000
	// Every batch costs a write for each of its dates, so there are only enough
	// batches to keep the workers busy.
	batchesPerWorker = 2 * pg.JobsAtOnce
	// Weights are in bytes of device documents.
	gpxDiscount    = 4        // most of GPX is markup, or points that are not stored
	inputWeight    = 32 << 10 // what opening an input costs
	minBatchWeight = 1 << 20
	maxBatchWeight = 256 << 20
)

// plan turns a request into batches.
type plan struct {
	codec    *codec
	dir      string
	paths    []string
	settings []byte
	token    retention.Token // the same for the same command
	id       pg.BackfillID
}

func newPlan(codec *codec, request Request) (p *plan, err error) {
	p = &plan{codec: codec, paths: request.Paths}
	if p.dir, err = os.Getwd(); err != nil {
		return nil, err
	}
	s := settingsOf(request.Options)
	identity := [][]byte{fmt.Appendf(nil, "%q %t %q", s.Employee, s.FromFolder, s.Zone), request.Options.Roster.Digest()}
	for _, path := range p.paths {
		identity = append(identity, p.canonical(path))
	}
	p.token = codec.key.Token(identity...)
	p.settings, err = codec.encrypt(s)
	return p, err
}

func (p *plan) canonical(path string) []byte { return []byte(filepath.Clean(absolute(p.dir, path))) }

// enqueue queues the inputs that an earlier run has not, or that have changed
// since. It calls queued after each window of inputs.
func (p *plan) enqueue(ctx context.Context, queue *pg.Queue, workers int, queued func()) error {
	var (
		listed   []source.Input
		unlisted error
	)
	flush := func() error {
		defer queued()
		tokens := make([][16]byte, len(listed))
		for i, input := range listed {
			tokens[i] = p.codec.key.Token(p.token[:], p.canonical(input.Path), []byte(input.Folder), input.Stamp())
		}
		return queue.Enqueue(ctx, p.id, tokens, func(isNew map[[16]byte]bool) ([]pg.QueuedBatch, error) {
			var fresh []source.Input
			for i, input := range listed {
				if !isNew[tokens[i]] {
					continue
				}
				for _, share := range input.Split(ctx) {
					share.Origin = nil // it has credentials, and each worker has its own
					fresh = append(fresh, share)
				}
			}
			return p.codec.encodeBatches(p.cut(byDate(fresh), workers))
		})
	}
	for input := range inputs.Walk(ctx, p.paths, &unlisted) {
		if listed = append(listed, input); len(listed) == window || ctx.Err() != nil {
			if err := flush(); err != nil {
				return err
			}
			listed = listed[:0]
		}
	}
	return cmp.Or(flush(), unlisted)
}

var dateInPath = regexp.MustCompile(`20\d\d[-_./]?[01]\d[-_./]?[0-3]\d`)

// byDate brings together the files that are named after one date, because a
// transaction writes one date. It matters only for speed.
func byDate(inputs []source.Input) (sorted []source.Input) {
	groups := map[string][]source.Input{}
	for _, input := range inputs {
		date := ""
		if dates := dateInPath.FindAllString(input.Path, -1); dates != nil {
			date = dates[len(dates)-1]
		}
		groups[date] = append(groups[date], input)
	}
	for _, date := range slices.Sorted(maps.Keys(groups)) {
		sorted = append(sorted, groups[date]...)
	}
	return sorted
}

func weightOf(input source.Input) int64 {
	if strings.EqualFold(filepath.Ext(input.Path), ".gpx") {
		return inputWeight + input.Bytes()/gpxDiscount
	}
	return inputWeight + input.Bytes()
}

// cut makes batches of about equal weight.
func (p *plan) cut(inputs []source.Input, workers int) (batches []batch) {
	var total, weight int64
	for _, input := range inputs {
		total += weightOf(input)
	}
	// A process alone makes three batches and takes two, which leaves one for a worker that joins.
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
