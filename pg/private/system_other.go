//go:build !linux

package private

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
)

func executable() (string, error) { return os.Executable() }

func (c *cluster) pathForServer() string { return c.path }

// shortAlias returns another name for dir, good until remove is called. It is not
// made in TMPDIR, whose own path may be too long.
func shortAlias(dir string) (alias string, remove func(), err error) {
	parent, err := os.MkdirTemp("/tmp", "crumbs-")
	if err != nil {
		return "", nil, err
	}
	alias, remove = filepath.Join(parent, "db"), func() { os.RemoveAll(parent) }
	if err := os.Symlink(dir, alias); err != nil {
		remove()
		return "", nil, err
	}
	return alias, remove, nil
}

// postmasterPID trusts the pid file, as its writer has just answered. The file
// is missing, and the result 0, if the postmaster has ended since.
func (c *cluster) postmasterPID(*net.UnixConn) (int, error) {
	const pidLine = 0
	pid, _ := strconv.Atoi(c.pidFileLine(pidLine))
	return pid, nil
}

// killOrphanedBackends has no sure way to find the backends of a killed postmaster
// here. Each ends by itself when its statement is done.
func (*cluster) killOrphanedBackends() {}
