package private

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// clusterFolder is all that this package keeps in the data folder.
const clusterFolder = "private-db"

// Within clusterFolder, beside the locks and the socket:
const (
	pgData      = "data"     // PostgreSQL's data directory; complete if it exists
	newPGData   = "data.new" // its name until initdb has finished
	logFile     = "server.log"
	crashMarker = "unswept" // exists until the orphan files of a crash have been removed
	versionFile = pgData + "/PG_VERSION"
	pidFile     = pgData + "/postmaster.pid"
)

// cluster is an open clusterFolder.
type cluster struct {
	path string
	// The folder may belong to another account. Going through os.Root keeps that
	// account's symbolic links from leading a privileged process out of it.
	root        *os.Root
	account     *syscall.Credential // whom the server runs as; nil for the caller
	socketDir   string              // path, or a short name for it
	removeAlias func()
}

// openCluster opens the cluster of dataDir for a command.
func openCluster(dataDir string, create bool) (*cluster, error) {
	if dataDir == "" {
		return nil, errors.New("the data folder has no name")
	}
	path, err := filepath.Abs(filepath.Join(dataDir, clusterFolder))
	if err != nil {
		return nil, err
	}
	if create {
		err = os.MkdirAll(path, 0o700)
	} else if _, err = os.Stat(filepath.Join(path, pgData)); errors.Is(err, fs.ErrNotExist) {
		err = ErrAbsent
	}
	if err != nil {
		return nil, err
	}
	return openFolder(path)
}

func openFolder(path string) (*cluster, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	c := &cluster{path: path, root: root, socketDir: path, removeAlias: func() {}}
	if !usableAsHost(path) {
		if c.socketDir, c.removeAlias, err = shortAlias(path); err != nil {
			root.Close()
			return nil, err
		}
	}
	return c, nil
}

// prepare chooses the server's account and creates the lock files.
func (c *cluster) prepare() (err error) {
	if c.account, err = serverAccount(c); err != nil {
		return err
	}
	// The server trusts whoever reaches its socket.
	if err := c.root.Chmod(".", 0o700); err != nil {
		return err
	}
	for _, name := range []string{usersLock, startLock, runningLock, watchdogLock} {
		if err := c.touch(name); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) close() {
	c.removeAlias()
	c.root.Close()
}

// has says yes if it cannot tell, since a no makes callers create a database or skip recovery.
func (c *cluster) has(name string) bool {
	_, err := c.root.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// createFile opens name for writing, as a file of the server's account.
func (c *cluster) createFile(name string, flag int) (*os.File, error) {
	f, err := c.root.OpenFile(name, os.O_RDWR|os.O_CREATE|flag, 0o600)
	if err != nil || c.account == nil {
		return f, err
	}
	if err := f.Chown(int(c.account.Uid), int(c.account.Gid)); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (c *cluster) touch(name string) error {
	f, err := c.createFile(name, 0)
	if err != nil {
		return err
	}
	return f.Close()
}

// sync makes a file, or the names in a folder, durable.
func (c *cluster) sync(name string) error {
	f, err := c.root.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}
