// Command bench times the crumbs binary beside its peers, on seeded inputs and a
// durable PostgreSQL server of its own. It checks every result, and prints a
// Markdown table. A wrong result makes it exit with 1; a missed target does not.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"crumbs/model/day"
	"crumbs/model/zones"
	"crumbs/pg/private"
)

const (
	zoneName   = "America/Chicago"
	usualFleet = 500
)

type workload struct {
	name      string
	byDefault bool
	run       func(*bench)
}

var workloads = []workload{
	{"gpx", true, (*bench).gpx},
	{"ogr2ogr", true, (*bench).ogr2ogr},
	{"zones", true, (*bench).zones},
	{"zip", true, (*bench).zip},
	{"documents", true, (*bench).documents},
	{"roster", true, (*bench).roster},
	{"again", true, (*bench).again},
	{"night", true, (*bench).night},
	{"backfill", true, (*bench).backfill},
	{"bucket", true, (*bench).bucket},
	{"purge", true, (*bench).purge},
	{"merges", true, (*bench).merges},
	{"verify", true, (*bench).verify},
	{"ledger", true, (*bench).longLedger},
	{"inbox", true, (*bench).emptyNight},
	{"backup", true, (*bench).backup},
	{"commands", true, (*bench).commands},
	{"memory-gpx", true, (*bench).hugeGPX},
	{"memory-json", true, (*bench).hugeJSON},
	{"memory-files", true, (*bench).manyFiles},
	{"scale", false, (*bench).scale},
	{"hold", false, (*bench).hold},
}

type options struct {
	only, binary, work    string
	repeats, employees    int
	peers, small, verbose bool
}

// bench is one run. After a step of a workload has failed, err is set and the
// steps that follow do nothing, so a workload reads as a plain script.
type bench struct {
	options
	ctx   context.Context
	err   error
	zone  *time.Location
	today day.Date

	scratch           string // removed at the end, unlike the inputs
	psqlPath, cluster string
	db                database

	firstImports map[string]timing // by input, for the workloads that compare with one
	tableBegun   bool
	grid         grid
	notes        []string
}

func main() {
	var o options
	flag.StringVar(&o.only, "only", "", "`names` of workloads, with commas (default: all but scale and hold):\n"+workloadNames())
	flag.StringVar(&o.binary, "binary", "bin/crumbs", "`path` of the binary to time")
	flag.StringVar(&o.work, "work", "", "`folder` that keeps the inputs for the day's later runs (default: a temporary one)")
	flag.IntVar(&o.repeats, "repeats", 3, "runs of each command; the median is reported")
	flag.IntVar(&o.employees, "employees", usualFleet, "size of the largest fleet in the workloads commands and scale")
	flag.BoolVar(&o.peers, "peers", true, "run the peers too")
	flag.BoolVar(&o.small, "small", false, "shrink the inputs to a hundredth, to check this program; no target is judged")
	flag.BoolVar(&o.verbose, "v", false, "show every command and its time")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func workloadNames() string {
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return strings.Join(names, ", ")
}

func (o options) chosen() (chosen []workload, err error) {
	if o.repeats < 1 || o.employees < 1 || flag.NArg() > 0 {
		return nil, errors.New("-repeats and -employees must be at least 1, and workloads are named with -only")
	}
	if o.only == "" {
		return slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool { return !w.byDefault }), nil
	}
	for name := range strings.SplitSeq(o.only, ",") {
		i := slices.IndexFunc(workloads, func(w workload) bool { return w.name == strings.TrimSpace(name) })
		if i < 0 {
			return nil, fmt.Errorf("there is no workload %q; choose from %s", name, workloadNames())
		}
		chosen = append(chosen, workloads[i])
	}
	return chosen, nil
}

func run(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	defer stop()
	chosen, err := o.chosen()
	if err != nil {
		return err
	}
	b := &bench{options: o, ctx: ctx, firstImports: map[string]timing{}, grid: grid{cells: map[[2]string]string{}}}
	if err := b.prepare(); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	server, err := private.Start(ctx, filepath.Join(b.scratch, "server"), true)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	b.cluster = server.ConnString()

	for _, w := range chosen {
		if w.run(b); ctx.Err() != nil {
			return errors.New("interrupted")
		} else if b.err != nil {
			b.printRow(w.name, "**failed**", "", "", "", "")
			err, b.err = errors.Join(err, fmt.Errorf("%s: %w", w.name, b.err)), nil
		}
	}
	b.grid.print()
	b.printMethod()
	return errors.Join(err, b.err)
}

func (b *bench) prepare() (err error) {
	if _, err := os.Stat(b.binary); err != nil {
		return fmt.Errorf("%w; run make, or give -binary", err)
	}
	if b.psqlPath, err = private.Program("psql"); err != nil {
		return err
	}
	if b.zone, err = zones.Load(zoneName); err != nil {
		return err
	}
	b.today = day.DateOf(time.Now(), b.zone)
	if b.work != "" {
		if err := os.MkdirAll(b.work, 0o750); err != nil {
			return err
		}
	}
	b.scratch, err = os.MkdirTemp(b.work, "crumbs-bench-")
	if b.work == "" {
		b.work = b.scratch
	}
	return err
}

// sized gives n, or about a hundredth of it with -small.
func (b *bench) sized(n int) int {
	if b.small {
		return max(n/100, 2)
	}
	return n
}

func (b *bench) check(err error) {
	if b.err == nil {
		b.err = err
	}
}
