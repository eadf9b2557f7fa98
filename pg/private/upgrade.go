package private

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// upgradeFolder, within clusterFolder, is the data folder of the new cluster
// while it is filled, and then of the old one until that is removed.
const upgradeFolder = "upgrade"

// Installed is a major version of PostgreSQL and the folder of its programs.
type Installed struct {
	Major  int
	BinDir string
}

// Newer gives the newest installed version above major. Its Major is 0 if there is none.
func Newer(ctx context.Context, major int) (newest Installed) {
	tried := map[string]bool{}
	for _, dir := range slices.Concat([]string{os.Getenv(binVariable)}, filepath.SplitList(os.Getenv("PATH")), usualDirs()) {
		path, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres"))
		if err != nil || !filepath.IsAbs(path) || tried[path] {
			continue
		}
		tried[path] = true
		if found, err := majorOf(ctx, path, nil); err == nil && found > max(major, newest.Major) {
			newest = Installed{found, filepath.Dir(path)}
		}
	}
	return newest
}

// Upgrade moves the database of dataDir to the newest installed major version, and
// removes the old files. Wherever it is killed, one of the two is whole and in use.
func Upgrade(ctx context.Context, dataDir string) (from, to int, err error) {
	c, err := openCluster(dataDir, false)
	if err != nil {
		return 0, 0, fmt.Errorf("%w in %s", err, dataDir)
	}
	defer c.close()
	if from, err = c.majorVersion(); err != nil {
		return 0, 0, err
	}
	newer := Newer(ctx, from)
	if newer.Major == 0 {
		return from, from, nil
	}
	users, err := c.lockAlone(ctx)
	if err != nil {
		return from, from, err
	}
	defer release(users)
	clearClientEnvironment()
	if err := errors.Join(c.copyTo(ctx, newer), c.stop()); err != nil {
		return from, from, errors.Join(fmt.Errorf("the database stays on PostgreSQL %d: %w", from, err), c.root.RemoveAll(upgradeFolder))
	}
	if err := exchange(filepath.Join(c.path, pgData), filepath.Join(c.path, upgradeFolder, clusterFolder, pgData)); err != nil {
		return from, from, errors.Join(fmt.Errorf("put the new database in place: %w", err), c.root.RemoveAll(upgradeFolder))
	}
	if err := c.sync("."); err != nil {
		return from, newer.Major, err
	}
	return from, newer.Major, c.root.RemoveAll(upgradeFolder)
}

// lockAlone keeps every other command out.
func (c *cluster) lockAlone(ctx context.Context) (*os.File, error) {
	if err := c.prepare(); err != nil {
		return nil, err
	}
	patience, cancel := context.WithTimeoutCause(ctx, 5*time.Second, errors.New("the private database is in use; stop `crumbs serve` and other commands first"))
	defer cancel()
	return c.lock(patience, usersLock, syscall.LOCK_EX)
}

// copyTo fills a new cluster from a dump, which unlike pg_upgrade leaves dead rows behind.
func (c *cluster) copyTo(ctx context.Context, newer Installed) error {
	if err := c.ensureRunning(ctx, os.Getenv(binVariable)); err != nil {
		return err
	}
	if err := c.root.Mkdir(upgradeFolder, 0o700); err != nil {
		return err
	}
	if c.account != nil { // so that the new server runs as the same account
		if err := c.root.Chown(upgradeFolder, int(c.account.Uid), int(c.account.Gid)); err != nil {
			return err
		}
	}
	target, err := StartFrom(ctx, newer.BinDir, filepath.Join(c.path, upgradeFolder), true)
	if err != nil {
		return err
	}
	return errors.Join(pipeDump(ctx, newer.BinDir, connString(c.socketDir), target.ConnString()), target.Close())
}

// pipeDump drops what both programs print, since their errors may quote a row.
func pipeDump(ctx context.Context, binDir, from, to string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	dump := exec.CommandContext(ctx, filepath.Join(binDir, "pg_dumpall"), "--dbname", from)
	load := exec.CommandContext(ctx, filepath.Join(binDir, "psql"), "--no-psqlrc", "--quiet", "--set", "ON_ERROR_STOP=1", "--dbname", to)
	script, err := dump.StdoutPipe()
	if err == nil {
		err = dump.Start()
	}
	if err != nil {
		return err
	}
	load.Stdin = withoutLine(script, "CREATE ROLE "+Superuser+";\n") // initdb has made it
	if err := load.Run(); err != nil {
		stop()
		_ = dump.Wait() // it was killed
		return fmt.Errorf("the new server refused the dump (%w); check the free disk space and `crumbs verify`", err)
	}
	if err := dump.Wait(); err != nil {
		return fmt.Errorf("pg_dumpall failed (%w); run `crumbs verify`", err)
	}
	return nil
}

// withoutLine drops the first line that is equal to unwanted.
func withoutLine(text io.Reader, unwanted string) io.Reader {
	lines, before := bufio.NewReader(text), new(bytes.Buffer)
	for {
		line, err := lines.ReadString('\n')
		if line != unwanted {
			before.WriteString(line)
		}
		if line == unwanted || err != nil {
			return io.MultiReader(before, lines)
		}
	}
}
