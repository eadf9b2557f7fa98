package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"crumbs/pg"
	"crumbs/pipeline"
)

// Prometheus gives up on a scrape after 10 seconds by default.
const scrapeTimeout = 8 * time.Second

// monitor answers from the database, so every copy of serve gives the same
// figures, and a restart loses none.
type monitor struct {
	app   *app
	log   *slog.Logger
	mutex sync.Mutex // many requests still take one connection
}

func (a *app) startMonitor(address string, log *slog.Logger) (stop func(), err error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, usagef("--listen must be :PORT or HOST:PORT")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("serve metrics: %w", err)
	}
	m, routes := &monitor{app: a, log: log}, http.NewServeMux()
	routes.HandleFunc("GET /metrics", m.metrics)
	routes.HandleFunc("GET /healthz", m.health)
	server := &http.Server{Handler: routes, ReadTimeout: scrapeTimeout, IdleTimeout: 5 * time.Minute, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn)}
	go func() { _ = server.Serve(listener) }() // it retries what it can, and otherwise the scrape fails
	log.Info("listening", "address", listener.Addr().String())
	return func() { _ = server.Close() }, nil
}

// status is nil if it cannot be had.
func (m *monitor) status(request *http.Request) *pipeline.Status {
	ctx, cancel := context.WithTimeout(request.Context(), scrapeTimeout)
	defer cancel()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var status pipeline.Status
	err := m.app.reading().withDB(ctx, pg.Open, func(db *pg.DB) (err error) {
		status, err = pipeline.ReadStatus(ctx, db)
		return err
	})
	if err != nil {
		m.log.Warn("status cannot be read", "error", err)
		return nil
	}
	return &status
}

func (m *monitor) health(w http.ResponseWriter, request *http.Request) {
	switch status := m.status(request); {
	case status == nil:
		http.Error(w, "the status cannot be read; the log says why", http.StatusServiceUnavailable)
	case !status.Compliant:
		http.Error(w, statusInWords(status), http.StatusServiceUnavailable)
	default:
		fmt.Fprintln(w, statusInWords(status))
	}
}

// metrics writes the text format itself. These are a few gauges, and the client
// library's set-up would slow the start of every command.
func (m *monitor) metrics(w http.ResponseWriter, request *http.Request) {
	s := m.status(request)
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	gauge := func(name, help string, value int64) {
		describeGauge(w, name, help)
		fmt.Fprintf(w, "crumbs_%s %d\n", name, value)
	}
	gauge("up", "1 if the database and the inboxes could be read.", oneIf(s != nil))
	if s == nil {
		return
	}
	gauge("compliant", "1 if nothing is overdue now, purging has not stopped and no fault is open.", oneIf(s.Compliant))
	gauge("faults_open", "Kinds of fault that a check found, until the incident is closed.", int64(len(s.OpenFaults)))
	gauge("purging_stopped", "1 if no purge has finished within the grace period.", oneIf(s.PurgingStopped))
	gauge("grace_seconds", "How long expired data may await its purge.", s.GraceSeconds)
	gauge("days_awaiting_purge", "Expired days within the grace period.", s.DaysAwaiting)
	gauge("days_overdue", "Expired days past the grace period.", s.DaysOverdue)
	gauge("files_overdue", "Expired inbox files past the grace period.", s.FilesOverdue)
	gauge("files_failed", "Files in failed/.", s.FilesFailed)
	gauge("files_waiting", "Inbox files that are not yet imported.", s.FilesWaiting)
	gauge("inboxes_unseen", "Inboxes of the database that this host cannot see.", int64(s.InboxesUnseen))
	gauge("employees", "Employees with a live day in the last 30.", s.Employees)
	gauge("phones_silent", "Those of them who have sent no day for 3 days or more.", s.PhonesSilent)
	gauge("phones_keep_expired", "Phones whose latest export shows that they keep expired days.", s.PhonesKeepExpired)
	gauge("last_arrival_timestamp_seconds", "When an import last stored a day or added to one, or 0.", max(0, s.LastArrival.Unix()))
	gauge("holds", "Holds in force.", int64(s.HoldsInForce))

	// Prometheus keeps the label "job" for itself.
	byTask := func(name, help string, value func(pipeline.LastJob) int64) {
		describeGauge(w, name, help)
		for _, last := range s.Jobs {
			fmt.Fprintf(w, "crumbs_%s{task=%q} %d\n", name, last.Job, value(last))
		}
	}
	byTask("last_end_timestamp_seconds", "When the task last ended, or 0.", func(j pipeline.LastJob) int64 { return max(0, j.EndedAt.Unix()) })
	byTask("last_failed", "1 if the task last ended with work undone.", func(j pipeline.LastJob) int64 { return oneIf(j.Failed) })
}

func describeGauge(w io.Writer, name, help string) {
	fmt.Fprintf(w, "# HELP crumbs_%s %s\n# TYPE crumbs_%[1]s gauge\n", name, help)
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
