package private

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// recoverFromCrash removes the files of tables that were being created or
// rewritten when the server died. PostgreSQL forgets such files, so the rows in
// them would outlive every purge.
//
// It works in single-user mode: a command that outlived the crash could
// otherwise reconnect, and its new, uncommitted tables would look like orphans.
func (r *runner) recoverFromCrash(ctx context.Context) error {
	// A missing pid file would prove nothing: the postmaster also removes it when
	// it exits after a backend's crash.
	control, err := r.command(ctx, "pg_controldata", filepath.Join(r.pathForServer(), pgData)).Output()
	if err != nil {
		return cmp.Or(ctx.Err(), r.failure("pg_controldata", err))
	}
	if shutDownState.Match(control) && !r.has(crashMarker) {
		return nil
	}
	// Recovery marks the cluster as shut down. If this process dies after that,
	// only the marker tells the next one that orphans remain.
	if err := r.touch(crashMarker); err != nil {
		return err
	}
	if err := r.sync("."); err != nil {
		return err
	}
	folder, live, err := r.recoverAndListFiles(ctx)
	if err != nil {
		return err
	}
	if err := r.removeOrphans(folder, live); err != nil {
		return err
	}
	return r.root.Remove(crashMarker)
}

var shutDownState = regexp.MustCompile(`(?m)^Database cluster state: +shut down$`)

// One statement a line. The crash may have come between a purge and its WAL
// switch, so that is repeated. The checkpoint at exit then removes the old WAL.
const recoveryScript = `SELECT pg_catalog.pg_switch_wal()
COPY (SELECT 'files ' || d.oid || ' ' || pg_catalog.string_agg(pg_catalog.pg_relation_filenode(c.oid)::text, ' ') || ' end' ` +
	`FROM pg_catalog.pg_class c, pg_catalog.pg_database d WHERE d.datname = pg_catalog.current_database() GROUP BY d.oid) TO STDOUT
`

var fileList = regexp.MustCompile(`files (\d+) ([\d ]+) end`)

// recoverAndListFiles returns the database's folder, and the sorted file numbers in use there.
func (r *runner) recoverAndListFiles(ctx context.Context) (folder string, live []string, err error) {
	cmd := r.command(ctx, "postgres", slices.Concat(
		[]string{"--single"}, r.serverArgs(), []string{"-c", "exit_on_error=on", database})...)
	cmd.Stdin = strings.NewReader(recoveryScript)
	out, err := cmd.Output()
	list := fileList.FindSubmatch(out)
	if err != nil || list == nil {
		return "", nil, cmp.Or(ctx.Err(), r.failure("crash recovery", err))
	}
	live = strings.Fields(string(list[2]))
	slices.Sort(live)
	return filepath.Join(pgData, "base", string(list[1])), live, nil
}

// relationFile matches a file number with its optional fork and segment. The
// server itself clears temporary tables' files, which start with a letter.
var relationFile = regexp.MustCompile(`^(\d+)(_[a-z]+)?(\.\d+)?$`)

func (c *cluster) removeOrphans(folder string, live []string) error {
	entries, err := fs.ReadDir(c.root.FS(), folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := relationFile.FindStringSubmatch(entry.Name())
		if name == nil {
			continue
		}
		if _, used := slices.BinarySearch(live, name[1]); used {
			continue
		}
		if err := c.root.Remove(filepath.Join(folder, entry.Name())); err != nil {
			return err
		}
	}
	return c.sync(folder)
}
