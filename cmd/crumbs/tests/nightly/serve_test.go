package nightly_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

// server is a running crumbs serve.
type server struct {
	site
	process *exec.Cmd
	logPath string
}

type logLine struct{ Msg, Job, Address string }

// serve starts a copy whose jobs are not due again unless args say so.
func (s site) serve(args ...string) *server {
	log, err := os.CreateTemp(s.Dir, "log")
	s.must(err)
	defer log.Close()
	process := s.Command(append([]string{"serve", "--log-format", "json", "--run-schedule", "@every 24h", "--purge-schedule", "@every 24h"}, args...)...)
	process.Stdout, process.Stderr = log, log
	s.must(process.Start())
	s.T.Cleanup(func() {
		if process.ProcessState == nil {
			_, _ = process.Process.Kill(), process.Wait()
		}
	})
	return &server{s, process, log.Name()}
}

func (s *server) log() []byte {
	text, err := os.ReadFile(s.logPath)
	s.must(err)
	return text
}

// await gives the nth line of the log with that message and job.
func (s *server) await(n int, msg, job string) logLine {
	s.T.Helper()
	var found []logLine
	eventually(s.T, msg+" "+job, func() bool {
		found = nil
		for text := range bytes.Lines(s.log()) {
			var line logLine
			if json.Unmarshal(text, &line) == nil && line.Msg == msg && line.Job == job {
				found = append(found, line)
			}
		}
		return len(found) >= n
	})
	return found[n-1]
}

func (s *server) stop() {
	s.T.Helper()
	s.must(s.process.Process.Signal(syscall.SIGTERM))
	if err := s.process.Wait(); err != nil {
		s.T.Fatalf("%v\n%s", err, s.log())
	}
}

func (s *server) get(path string) (code int, body string) {
	response, err := http.Get("http://" + s.await(1, "listening", "").Address + path)
	s.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	s.must(err)
	return response.StatusCode, string(text)
}

func TestBadSettingsAreRefusedAtTheStart(t *testing.T) {
	s := newSite(t, clitest.Private)
	s.Expect(2, "serve", "--run-schedule", "0 0 30 2 *").Says(t, "--run-schedule", "never run")
	s.Expect(2, "serve", "--purge-schedule", "TZ=UTC").Says(t, "--purge-schedule")
	s.Expect(2, "serve", "--log-format", "xml")
	s.Expect(1, "status").Says(t, "no crumbs database")
}

func TestCopiesMakeUpMissedRunsOnce(t *testing.T) {
	s := readySite(t)
	s.SQL(`UPDATE crumbs.inboxes SET ran_at = now() - interval '5 days'`)
	s.WriteGPX("inbox/E-1/a.gpx", drive(2)...)
	copies := []*server{s.serve(), s.serve()}
	for _, one := range copies {
		one.await(1, "job scheduled", "run")
		one.await(1, "job scheduled", "purge")
	}
	for _, one := range copies {
		one.stop()
	}
	want(t, "runs", len(s.entries("run")), 2)
	want(t, "purges", len(s.entries("purge")), 2)
	s.wantFiles("done/E-1/a.gpx")

	// A run for one inbox is none for another.
	second := s.serve("--inbox", "second")
	second.await(1, "job ended", "run")
	second.stop()
}

func TestAFailedRunIsMadeUpWhateverAnotherInboxDid(t *testing.T) {
	s := readySite(t)
	s.SQL(`UPDATE crumbs.inboxes SET ran_at = now() - interval '2 days'`)
	s.WriteGPX("inbox/E-1/a.gpx", drive(2)...)
	s.run(1, "--roster", "absent.csv")
	s.run(0, "--inbox", "second")
	server := s.serve()
	server.await(1, "job scheduled", "run")
	server.stop()
	s.wantFiles("done/E-1/a.gpx")
}

func TestAFailedJobDoesNotStopLaterOnes(t *testing.T) {
	s := readySite(t)
	s.WriteGPX("inbox/E-1/a.gpx", drive(2)...)
	server := s.serve("--run-schedule", "@every 1s", "--roster", "roster.csv")
	server.await(2, "job failed", "run")
	s.Write("roster.csv", []byte("employee_id,timezone\nE-1,UTC\n"))
	eventually(t, "the import", func() bool { return len(s.IDs()) == 1 })
	server.stop()
}

func TestServeRidesOutACrashOfTheDatabase(t *testing.T) {
	s := newSite(t, clitest.Private)
	server := s.serve("--run-schedule", "@every 1s")
	server.await(1, "job ended", "run")
	pgtest.KillServer(t, s.DataDir)
	s.WriteJSON("a.json", clitest.Day("E-1", 1, 3))
	s.must(os.Rename(s.path("a.json"), s.path("inbox/a.json")))
	eventually(t, "the import", func() bool { return bytes.Contains(server.log(), []byte(`"filesDone":1`)) })
	server.stop()
	s.Expect(0, "verify")
}

func TestServeWaitsForADatabaseThatIsDown(t *testing.T) {
	s := readySite(t)
	name := s.SQL(`SELECT current_database()`)[0]
	admin := clitest.Crumbs{T: t, URL: pgtest.Admin(t, s.URL)}
	admin.SQL(`ALTER DATABASE "` + name + `" CONNECTION LIMIT 0`)
	server := s.serve("--purge-schedule", "@every 1s", "--listen", ":0")
	server.await(1, "job cannot start", "purge")
	code, _ := server.get("/healthz")
	_, metrics := server.get("/metrics")
	want(t, "health", code, http.StatusServiceUnavailable)
	want(t, "crumbs_up is 0", strings.Contains(metrics, "\ncrumbs_up 0\n"), true)

	admin.SQL(`ALTER DATABASE "` + name + `" CONNECTION LIMIT -1`)
	server.await(1, "job ended", "purge")
	server.stop()
}

func TestMonitorsSeeAnOpenFault(t *testing.T) {
	s := readySite(t)
	s.SQL(`ALTER TABLE crumbs.tracking DISABLE ROW LEVEL SECURITY`)
	s.Expect(4, "verify")
	server := s.serve("--listen", ":0")
	code, _ := server.get("/healthz")
	_, metrics := server.get("/metrics")
	want(t, "health", code, http.StatusServiceUnavailable)
	want(t, "the gauges", strings.Contains(metrics, "\ncrumbs_faults_open 1\n") && strings.Contains(metrics, "\ncrumbs_compliant 0\n"), true)
	s.Expect(0, "incident", "close", "--ref", "INC-7", "--yes")
	code, _ = server.get("/healthz")
	want(t, "health after the close", code, http.StatusOK)
	server.stop()
}

func TestMetricsServeTheAlertRulesAndNameNobody(t *testing.T) {
	const id = "E-7731"
	s := readySite(t)
	s.SQL(`UPDATE crumbs.inboxes SET ran_at = 'epoch'`)
	s.Write("inbox/"+id+"/broken.gpx", []byte("<gpx"))
	server := s.serve("--listen", ":0")
	server.await(1, "job ended", "run")
	want(t, "on loopback", strings.HasPrefix(server.await(1, "listening", "").Address, "127.0.0.1:"), true)
	code, _ := server.get("/healthz")
	want(t, "health", code, http.StatusOK)
	_, text := server.get("/metrics")
	server.stop()

	parser := expfmt.NewTextParser(model.LegacyValidation)
	metrics, err := parser.TextToMetricFamilies(strings.NewReader(text))
	s.must(err)
	want(t, "failed files", metrics["crumbs_files_failed"].GetMetric()[0].GetGauge().GetValue(), 1)
	for _, page := range []string{"packaging/alerts.yml", "docs/operations.md"} {
		content, err := os.ReadFile("../../../../" + page)
		s.must(err)
		for _, name := range regexp.MustCompile(`crumbs_\w+`).FindAllString(string(content), -1) {
			want(t, page+" names a metric, "+name, metrics[name] != nil, true)
		}
	}
	for _, secret := range []string{id, "broken", s.Dir} {
		want(t, "the log or the metrics hold "+secret, strings.Contains(text+string(server.log()), secret), false)
	}
}
