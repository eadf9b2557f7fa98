package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// sampleCall is a use of one command that works on the installation that newInstallation makes.
type sampleCall struct {
	command, args string
	// unknown names something that is not there, which must be exit code 1.
	unknown string
	// withoutDatabase says that it needs none, or creates one.
	withoutDatabase bool
	// usageOnly is for a command that gives no JSON object, or needs more than an installation.
	usageOnly bool
}

// sampleCalls has a row for each command. They are carried out in this order.
func sampleCalls(fingerprint, emptyDatabase string) []sampleCall {
	date := clitest.Ago(2).String()
	return []sampleCall{
		{command: "demo", usageOnly: true, withoutDatabase: true},
		{command: "serve", args: "--inbox inbox", usageOnly: true, withoutDatabase: true},
		{command: "worker", usageOnly: true},
		{command: "psql", usageOnly: true},
		{command: "grant", args: "analyst", unknown: "nobody", usageOnly: true},
		{command: "inbox list"},
		{command: "inbox discard", args: "inbox/failed", unknown: "nothing"},
		{command: "inbox forget", args: "lost-inbox", unknown: "nothing"},
		{command: "import", args: "more.jsonl", unknown: "nothing", withoutDatabase: true},
		{command: "backfill", args: "more.jsonl", unknown: "nothing", withoutDatabase: true},
		{command: "run", args: "--inbox inbox", withoutDatabase: true},
		{command: "migrate", withoutDatabase: true},
		{command: "get", args: "E-1 --day " + date},
		{command: "list"},
		{command: "status"},
		{command: "log"},
		{command: "verify", unknown: "--against nothing"},
		{command: "report"},
		{command: "export", args: "E-1 --out e.zip", unknown: "--case nothing --out e.zip"},
		{command: "hold add", args: "E-1 --case B"},
		{command: "hold list"},
		{command: "hold release", args: "--case A", unknown: "--case nothing"},
		{command: "policy show", withoutDatabase: true},
		{command: "policy set", args: "--retention-days 10"},
		{command: "roster load", args: "roster.csv", unknown: "nothing.csv"},
		{command: "roster show"},
		{command: "purge"},
		{command: "erase", args: "E-2"},
		{command: "retract", args: "E-3 --from " + date + " --to " + date},
		{command: "incident list"},
		{command: "incident close", args: "--ref R"},
		{command: "key show", unknown: strings.Repeat("a", 32)},
		{command: "key retire", args: fingerprint, unknown: strings.Repeat("a", 32)},
		{command: "key add", unknown: "nothing.pem"},
		{command: "key rotate"},
		{command: "source list"},
		{command: "source forget", args: "exports", unknown: "nothing"},
		{command: "backup", args: "backup"},
		{command: "backup list"},
		{command: "restore", args: "backup --database-url " + emptyDatabase, unknown: "nothing", withoutDatabase: true},
		{command: "backup forget", args: "backup", unknown: "nothing"},
	}
}

// installation runs commands in this process, on a real database.
type installation struct{ *clitest.Crumbs }

func (i installation) run(line string) clitest.Result {
	var stdout, stderr strings.Builder
	env := map[string]string{"CRUMBS_DATABASE_URL": i.URL, "CRUMBS_DATA_DIR": i.DataDir}
	a := &app{stdout: &output{to: &stdout}, stderr: &stderr, lookupEnv: func(name string) (string, bool) { return env[name], env[name] != "" }}
	code := a.execute(i.T.Context(), strings.Fields(line))
	return clitest.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: code}
}

// object has the fields of JSON results that the conventions speak of.
type object struct {
	DryRun *bool
	Error  struct{ Code string }
	Host   struct{ Fingerprint string }
}

// expect runs a command line with --json, which must print exactly one object.
func (i installation) expect(code int, errorCode, line string) (printed object) {
	i.T.Helper()
	got := i.run(line + " --json")
	if err := json.Unmarshal([]byte(got.Stdout), &printed); err != nil || got.Code != code || printed.Error.Code != errorCode {
		i.T.Errorf("crumbs %s: want one object, exit code %d and the error %q; got %d and\n%s", line, code, errorCode, got.Code, got.Output())
	}
	return printed
}

// state describes the days, the ledger and every file.
func (i installation) state() []string {
	all := append(i.Table(), i.SQL(`SELECT seq FROM crumbs.ledger_head`)...)
	for _, dir := range []string{i.Dir, i.DataDir} {
		err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				all = append(all, fmt.Sprint(path, info.Size(), info.ModTime()))
			}
			return err
		})
		if err != nil {
			i.T.Fatal(err)
		}
	}
	return all
}

// newInstallation has something for every command to work on.
func newInstallation(t *testing.T) installation {
	i := installation{clitest.External(t)}
	t.Chdir(i.Dir)
	i.WriteJSON("exports/days.jsonl", clitest.Day("E-1", 2, 5), clitest.Day("E-2", 2, 5), clitest.Day("E-3", 2, 5), clitest.Day("E-3", 20, 5))
	i.WriteJSON("more.jsonl", clitest.Day("E-4", 2, 5))
	i.Write("roster.csv", []byte("Employee id\nE-1\n"))
	i.expect(exitDone, "", "run --inbox lost-inbox")
	i.expect(exitDone, "", "run --inbox inbox --source exports --backup backup")
	i.Write("inbox/E-4/broken.gpx", []byte("<gpx><trk"))
	i.expect(exitSomeRejected, "", "run --inbox inbox --settle 0s")
	i.expect(exitDone, "", "hold add E-1 --case A --to "+clitest.Ago(100).String())
	if err := os.RemoveAll("lost-inbox"); err != nil {
		t.Fatal(err)
	}
	return i
}

func TestEveryCommandKeepsTheConventions(t *testing.T) {
	i, empty := newInstallation(t), installation{clitest.External(t)}
	calls := sampleCalls(strings.ReplaceAll(i.expect(exitDone, "", "key show").Host.Fingerprint, " ", ""), pgtest.URL(t))

	before := i.state()
	for _, command := range commandsBelow(new(app).rootCommand()) {
		name := commandName(command)
		at := slices.IndexFunc(calls, func(call sampleCall) bool { return call.command == name })
		switch {
		case command.HasSubCommands() && at < 0:
			i.expect(exitUsage, "usage", name)
			i.expect(exitUsage, "usage", name+" lsit")
		case command.Parent().Name() == "completion":
		case at < 0 || bits.OnesCount(uint(commandTraits[name]&(reads|writes|previews|needsYes))) != 1:
			t.Errorf("%s needs a row in sampleCalls, and one in commandTraits that says whether it reads, writes, previews or needs --yes", name)
		default:
			i.checkRefusals(command, calls[at])
			i.checkPreview(calls[at])
			if call := calls[at]; !call.withoutDatabase {
				empty.expect(exitFailed, "no-database", name+" "+call.args)
			} else if commandTraits[name].has(previews) {
				empty.run(name + " " + call.args + " --dry-run") // must create none
			}
		}
		if after := i.state(); !slices.Equal(after, before) {
			t.Errorf("%s changed something in a preview, or when it was refused", name)
			before = after
		}
	}
	empty.expect(exitFailed, "no-database", "status")

	for _, call := range calls {
		if !call.usageOnly {
			i.checkResult(call)
		}
	}
}

func (i installation) checkRefusals(command *cobra.Command, call sampleCall) {
	if command.DisableFlagParsing {
		return
	}
	line, t := call.command+" "+call.args, commandTraits[call.command]
	i.expect(exitUsage, "usage", line+" --nonsense")
	if !strings.HasSuffix(command.Use, "...") || strings.Contains(command.Use, "--") {
		i.expect(exitUsage, "usage", line+" two more")
	}
	if command.HasSubCommands() {
		i.expect(exitUsage, "usage", call.command+" lsit")
	}
	if t.has(previews | needsYes) {
		i.expect(exitUsage, "usage", line+" --dry-run --yes")
	} else {
		i.expect(exitUsage, "usage", line+" --dry-run")
	}
	ownFlags(command).VisitAll(func(flag *pflag.Flag) {
		if flag.NoOptDefVal == "" && !isSetting(flag) && !slices.Contains(mayBeEmpty, flag.Name) {
			i.expect(exitUsage, "usage", line+" --"+flag.Name+"=")
		}
	})
	if call.unknown != "" && t.has(needsYes) {
		i.expect(exitFailed, "failed", call.command+" "+call.unknown+" --yes")
	} else if call.unknown != "" {
		i.expect(exitFailed, "failed", call.command+" "+call.unknown)
	}
}

func (i installation) checkPreview(call sampleCall) {
	var lines []string
	if t := commandTraits[call.command]; t.has(needsYes) {
		lines = []string{call.args, call.args + " --dry-run"}
	} else if t.has(previews) {
		lines = []string{call.args + " --dry-run"}
	}
	for _, line := range lines {
		line = call.command + " " + line
		if printed := i.expect(exitDone, "", line); printed.DryRun == nil || !*printed.DryRun {
			i.T.Errorf("crumbs %s: dryRun is not true", line)
		}
		words := strings.Split(strings.TrimSpace(i.run(line).Stdout), "\n")
		if !strings.HasPrefix(words[len(words)-1], "Nothing was changed.") {
			i.T.Errorf("crumbs %s does not end as a preview does: %q", line, words)
		}
	}
}

func (i installation) checkResult(call sampleCall) {
	line, t := call.command+" "+call.args, commandTraits[call.command]
	if t.has(needsYes) {
		line += " --yes"
	}
	if t.has(logged) {
		line += " --by tester --reason conventions"
	}
	printed := i.expect(exitDone, "", line)
	if has := printed.DryRun != nil; has != t.has(previews|needsYes) || has && *printed.DryRun {
		i.T.Errorf("crumbs %s: dryRun must be false, and be there only if the command has a preview", line)
	}
	// The second time, what the command was to remove may be gone.
	if again := i.run(line); again.Code == exitDone && again.Stdout == "" || again.Code > exitFailed || strings.Contains(again.Stdout, "To go ahead") {
		i.T.Errorf("crumbs %s, a second time: exit code %d and\n%s", line, again.Code, again.Output())
	}
}
