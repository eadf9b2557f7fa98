package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crumbs/pipeline/sample"
)

// The demo's purge needs days that expire after they were imported.
const demoExpiryDelay = 5 * time.Second

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "See crumbs at work on sample data, in a scratch database",
		Long: `Demo makes up a small fleet, imports and purges it, makes a backup, exports and
erases one employee, and signs a report. It ignores your settings and data, and
removes its scratch database. The sample files, the export and the report stay
in a temporary folder.`,
		RunE: func(command *cobra.Command, _ []string) error {
			if a.json {
				return usagef("demo has no JSON form; leave out --json")
			}
			dir, err := os.MkdirTemp("", "crumbs-demo-")
			if err != nil {
				return err
			}
			d := demo{app: a, ctx: command.Context(), dir: dir}
			return errors.Join(d.play(), os.RemoveAll(d.database()), os.RemoveAll(d.backup()))
		},
	}
}

// demo stops at its first step that goes wrong.
type demo struct {
	*app
	ctx context.Context
	dir string
	err error
}

func (d *demo) database() string { return filepath.Join(d.dir, "database") }

func (d *demo) backup() string { return filepath.Join(d.dir, "backup") }

func (d *demo) play() error {
	d.step("A scratch database; crumbs runs PostgreSQL by itself.", exitDone, "migrate")
	if d.err != nil {
		return d.err
	}
	now := time.Now()
	expiry := now.Add(demoExpiryDelay).Truncate(time.Second)
	fleet, err := sample.WriteFleet(filepath.Join(d.dir, "fleet"), now, expiry)
	if err != nil {
		return err
	}
	report, export, key := filepath.Join(d.dir, "audit.html"), filepath.Join(d.dir, "export.zip"), filepath.Join(d.dir, "signing-key.pem")

	d.step(fmt.Sprintf("%d technicians' phone databases, GPX files and a JSON export. One file is broken.", fleet.Technicians),
		exitSomeRejected, "import", fleet.Phones, fleet.GPX, fleet.Export, "--employee-from-folder")
	d.step("The days are ordinary rows.", exitDone, "psql", "-Xc",
		"SELECT id, doc->'pointCount' AS points, doc->'capped' AS capped, expires_at FROM crumbs.tracking "+
			"WHERE doc->>'employeeId' = '"+fleet.Employee+"' ORDER BY id DESC LIMIT 4", "--pset=pager=off")
	select {
	case <-time.After(time.Until(expiry)):
	case <-d.ctx.Done():
	}
	d.step(fmt.Sprintf("Meanwhile, %s reached their expiry.", counted(fleet.ExpiringSoon, "day")), exitDone, "purge")
	d.step("A backup, which purges and erasures reach too.", exitDone, "backup", d.backup())
	d.step("An employee asks for their data.", exitDone, "export", fleet.Employee, "--out", export, "--signing-key", key)
	erased := d.step("Then they ask to be erased.", exitDone, "erase", fleet.Employee, "--yes")
	_, receipt, _ := strings.Cut(erased, "Receipt: ")
	d.step("The receipt can be checked at any time.", exitDone, "verify", "--receipt", strings.TrimSpace(receipt), "--employee", fleet.Employee)
	d.step("So can every row and the ledger.", exitDone, "verify")
	d.step("The audit report, signed.", exitDone, "report", "--out", report, "--signing-key", key)
	if d.err == nil {
		fmt.Fprintf(d.stdout, "\nThe sample files are in %s\nThe employee's package is %s\nOpen the report in a browser: %s\n",
			filepath.Join(d.dir, "fleet"), export, report)
	}
	return d.err
}

// step runs a command, and gives what it printed.
func (d *demo) step(comment string, wantCode int, args ...string) string {
	if d.err != nil {
		return ""
	}
	fmt.Fprintf(d.stdout, "\n# %s\n$ crumbs", comment)
	for _, arg := range args {
		if arg = strings.TrimPrefix(arg, d.dir+string(filepath.Separator)); strings.Contains(arg, " ") {
			arg = `"` + arg + `"`
		}
		fmt.Fprint(d.stdout, " ", arg)
	}
	fmt.Fprintln(d.stdout)
	var printed strings.Builder
	inner := &app{stdout: &output{to: io.MultiWriter(d.stdout, &printed)}, stderr: d.stderr, lookupEnv: func(string) (string, bool) { return "", false }}
	if code := inner.execute(d.ctx, append(args, "--data-dir", d.database())); code != wantCode {
		d.err = fmt.Errorf("the demo's %s ended with exit code %d", args[0], code)
	}
	return printed.String()
}
