package main

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/spf13/cobra"

	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/schedule"
)

type serveFlags struct {
	nightlyFlags
	runSchedule, purgeSchedule, listen, logFormat string
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	command := &cobra.Command{
		Use:   "serve [--inbox DIR] [--source PLACE]...",
		Short: "Do the nightly run and hourly purges on a schedule, with metrics",
		Long: `Serve does "crumbs run" every night and "crumbs purge" every hour, until it gets
SIGTERM. A job that was missed is made up once, and one that failed is tried
again. With several copies on one database, each job runs once.

A schedule is five cron fields, or @hourly, @daily or @every 10m. Its times are
the host's, unless it starts with a zone, as in CRON_TZ=Europe/Berlin.`,
		Example: `  crumbs serve --inbox inbox
  crumbs serve --inbox inbox --listen :9477
  crumbs serve --inbox inbox --run-schedule "CRON_TZ=America/Chicago 0 1 * * *"`,
		RunE: func(command *cobra.Command, _ []string) error { return a.serve(command, &f) },
	}
	f.add(command)
	flags := command.Flags()
	flags.StringVar(&f.runSchedule, "run-schedule", "30 2 * * *", "`SCHEDULE` of the nightly run")
	flags.StringVar(&f.purgeSchedule, "purge-schedule", "5 * * * *", "`SCHEDULE` of purges between runs")
	flags.StringVar(&f.listen, "listen", "", "`[HOST]:PORT` for /metrics and /healthz; without a host, loopback only")
	asSettings(flags, "run-schedule", "purge-schedule", "listen")
	logFormatFlag(command, &f.logFormat)
	return command
}

func (a *app) serve(command *cobra.Command, f *serveFlags) error {
	ctx := command.Context()
	log, err := a.newLog(f.logFormat)
	if err != nil {
		return err
	}
	night, err := a.newNightly(command, &f.nightlyFlags)
	if err != nil {
		return err
	}
	jobs, err := a.scheduledJobs(f, night, log)
	if err != nil {
		return err
	}
	if f.listen != "" {
		stop, err := a.startMonitor(f.listen, log)
		if err != nil {
			return err
		}
		defer stop()
	}
	release, err := a.checkInbox(ctx, night)
	if err != nil {
		return err
	}
	defer release()

	log.Info("started", "version", version)
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() { job.Serve(ctx) })
	}
	running.Wait()
	log.Info("stopped")
	return nil
}

func (a *app) scheduledJobs(f *serveFlags, night *pipeline.Nightly, log *slog.Logger) ([]*schedule.Job, error) {
	run := &schedule.Job{Kind: ledger.Run, LastRun: night.LastRun}
	run.Work = func(ctx context.Context, db *pg.DB) error {
		done, err := night.Run(ctx, db)
		logRun(run.Log, &done, err)
		return err
	}
	purge := &schedule.Job{Kind: ledger.Purge}
	purge.Work = func(ctx context.Context, db *pg.DB) error {
		purged, err := pipeline.Purge(ctx, db)
		purge.Log.Info("job ended", purgeFigures(&purged, err)...)
		return err
	}
	for job, text := range map[*schedule.Job]string{run: f.runSchedule, purge: f.purgeSchedule} {
		var err error
		if job.Schedule, err = schedule.Parse(text, schedule.HostZone()); err != nil {
			return nil, usagef("--%s-schedule: %w", job.Kind, err)
		}
		job.Log = log.With("job", job.Kind.String())
		job.WithDB = func(ctx context.Context, work func(*pg.DB) error) error {
			return a.withDB(ctx, night.OpenDatabase, work)
		}
	}
	return []*schedule.Job{run, purge}, nil
}

// checkInbox ends serve at its start if the inbox is refused. It ignores other errors,
// since the jobs wait for a database that is down. The database stays open until release
// is called, so that a private server need not start anew for each job and scrape.
func (a *app) checkInbox(ctx context.Context, night *pipeline.Nightly) (release func(), err error) {
	at, err := a.location()
	if err != nil {
		return nil, err
	}
	release = func() {}
	db, err := night.OpenDatabase(ctx, at)
	if err == nil {
		release, err = func() { _ = db.Close() }, night.CheckInbox(db)
	}
	if errors.Is(err, inbox.ErrRefused) {
		release()
		return nil, err
	}
	return release, nil
}
