package main

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"crumbs/importers/gateway"
	"crumbs/pg"
	"crumbs/pipeline/backfill"
	"crumbs/pipeline/ingest"
)

func (a *app) backfillCommand() *cobra.Command {
	var flags importFlags
	command := &cobra.Command{
		Use:   "backfill PATH...",
		Short: "Import with the help of workers on other machines",
		Long: `Backfill is import, cut into batches that wait in a queue in the database. It
works on them itself, and so does every "crumbs worker" that sees the same paths.
It ends with import's summary and exit code. With s3://BUCKET/PREFIX the workers
need no shared disk, only credentials of their own.

Ctrl-C pauses the workers too. The same command resumes, within 7 days.`,
		Example: `  crumbs backfill /mnt/tracks --employee-from-folder --dry-run
  crumbs backfill /mnt/tracks --employee-from-folder`,
		Args: somePaths,
		RunE: func(command *cobra.Command, paths []string) error {
			if slices.ContainsFunc(paths, gateway.IsURL) {
				return usagef("a gateway is read in order, so workers cannot help; use `crumbs import`, which resumes by itself")
			}
			if flags.DryRun {
				return a.runImport(command.Context(), paths, &flags)
			}
			return a.runBackfill(command.Context(), paths, &flags)
		},
	}
	flags.addAll(command)
	return command
}

func (a *app) runBackfill(ctx context.Context, paths []string, flags *importFlags) error {
	options, err := flags.options()
	if err != nil {
		return err
	}
	if err := someExists(ctx, paths); err != nil {
		return err
	}
	meter, err := a.newBackfillMeter()
	if err != nil {
		return err
	}
	var summary ingest.Summary
	err = a.stayConnected(ctx, meter.log, pg.OpenOrCreate, func(db *pg.DB) (err error) {
		summary, err = backfill.Run(ctx, db, backfill.Request{Paths: paths, Options: options, Log: meter.log, Progress: meter.show})
		return err
	})
	meter.stop()
	if err != nil {
		return err
	}
	return a.showImport(&summary, false)
}

// The first line of progress comes early, to show that the work has begun.
const (
	firstProgressLine = 5 * time.Second
	progressLineEvery = 30 * time.Second
)

// backfillMeter shows progress as a bar on a terminal, and otherwise in the log.
type backfillMeter struct {
	progress
	log *slog.Logger

	began, nextLine time.Time
	doneBefore      int64 // by earlier runs, so it says nothing of the speed
}

func (a *app) newBackfillMeter() (m *backfillMeter, err error) {
	m = &backfillMeter{progress: a.newProgress()}
	logging := *a
	if m.bar != nil {
		logging.stderr = m.screen // above the bar
	}
	m.log, err = logging.newLog("text")
	return m, err
}

func (m *backfillMeter) show(p backfill.Progress) {
	now := time.Now()
	if m.began.IsZero() {
		m.began, m.nextLine, m.doneBefore = now, now.Add(firstProgressLine), p.DoneBytes
	}
	done := max(p.DoneBytes-m.doneBefore, 0)
	if m.bar != nil {
		m.bar.SetTotal(p.TotalBytes-m.doneBefore, false)
		m.bar.SetCurrent(done)
		return
	}
	if now.Before(m.nextLine) {
		return
	}
	m.nextLine = now.Add(progressLineEvery)
	figures := []any{"doneMB", p.DoneBytes / 1e6, "totalMB", p.TotalBytes / 1e6, "workers", p.Workers}
	if p.Listing {
		figures = append(figures, "stillListing", true)
	} else if done > 0 {
		left := now.Sub(m.began).Seconds() * float64(p.TotalBytes-p.DoneBytes) / float64(done)
		figures = append(figures, "done", fmt.Sprintf("%d%%", 100*p.DoneBytes/p.TotalBytes), "left", duration(int64(left)))
	}
	m.log.Info("progress", figures...)
}
