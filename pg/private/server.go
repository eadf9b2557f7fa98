// Package private runs a PostgreSQL server of crumbs' own from the installed
// programs, so that nothing needs configuring. The server listens only on a
// socket in a folder that is closed to other users. It is shared by the commands
// that run at once, and stops when the last of them ends, however that ends.
package private

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
)

// ErrAbsent means that the data folder holds no database, and that Start was
// not allowed to create one.
var ErrAbsent = errors.New("there is no private database")

// DefaultDir returns crumbs' folder within the user's data folder.
func DefaultDir() (string, error) {
	if xdg := os.Getenv("XDG_DATA_HOME"); runtime.GOOS != "darwin" && filepath.IsAbs(xdg) {
		return filepath.Join(xdg, "crumbs"), nil
	}
	home := os.Getenv("HOME")
	if home == "" { // a scheduled job may have no environment at all
		me, err := user.Current()
		if err != nil || me.HomeDir == "" {
			return "", errors.New("this user has no home folder to keep data in; name a folder with --data-dir")
		}
		home = me.HomeDir
	}
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Application Support", "crumbs"), nil
	}
	return filepath.Join(home, ".local", "share", "crumbs"), nil
}

// Server keeps the shared server running until it is closed.
type Server struct {
	connString string
	close      func() error
}

// Start joins the server of dataDir, or starts it if it is not running, which
// includes when it has died under other users. If there is no database yet and
// create is false, it returns ErrAbsent and writes nothing.
//
// Start removes PostgreSQL's PG* variables from this process's environment.
func Start(ctx context.Context, dataDir string, create bool) (*Server, error) {
	return StartFrom(ctx, os.Getenv(binVariable), dataDir, create)
}

// StartFrom is Start with binDir in place of CRUMBS_PG_BIN.
func StartFrom(ctx context.Context, binDir, dataDir string, create bool) (*Server, error) {
	c, err := openCluster(dataDir, create)
	if errors.Is(err, ErrAbsent) {
		return nil, fmt.Errorf("%w in %s", err, dataDir)
	} else if err != nil {
		return nil, fmt.Errorf("open the private database in %s: %w", dataDir, err)
	}
	var users *os.File
	if err = c.prepare(); err == nil {
		users, err = c.lock(ctx, usersLock, syscall.LOCK_SH)
	}
	if err != nil {
		c.close()
		return nil, fmt.Errorf("open the private database in %s: %w", dataDir, err)
	}
	clearClientEnvironment()
	s := &Server{connString(c.socketDir), sync.OnceValue(func() error { return c.stopIfLast(users) })}
	if err := c.ensureRunning(ctx, binDir); err != nil {
		return nil, errors.Join(fmt.Errorf("start the private database in %s: %w", dataDir, err), s.Close())
	}
	return s, nil
}

// ConnString returns the superuser's connection URL, which is good until Close,
// in this process and in programs that it runs. It outlasts a restart of the server.
func (s *Server) ConnString() string { return s.connString }

// Close stops the server unless another Server still uses it, and waits until
// it has gone. Calling it again does nothing.
func (s *Server) Close() error { return s.close() }

func (c *cluster) ensureRunning(ctx context.Context, binDir string) error {
	starting, err := c.lock(ctx, startLock, syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer release(starting)

	if err := c.ensureWatchdog(); err != nil {
		return err
	}
	running, err := c.awaitExit(ctx, func(conn *net.UnixConn) (bool, error) { return c.takesConnections(ctx, conn) })
	if running == nil {
		return err // nil if the server is up
	}
	// The lock is closed but not unlocked, so it stays with the programs that inherit it.
	defer running.Close()

	r, err := c.newRunner(ctx, binDir, running)
	if err != nil {
		return err
	}
	defer r.close()
	// An upgrade that was killed leaves a copy of the database.
	if err := c.root.RemoveAll(upgradeFolder); err != nil {
		return err
	}
	if !c.has(pgData) {
		if err := r.create(ctx); err != nil {
			return err
		}
	}
	if err := c.clearStaleFiles(); err != nil {
		return err
	}
	if err := r.recoverFromCrash(ctx); err != nil {
		return err
	}
	return r.launch(ctx)
}

func (c *cluster) stopIfLast(users *os.File) error {
	defer c.close()
	defer release(users)
	last, err := tryLock(users, syscall.LOCK_EX)
	if last {
		err = c.stop()
	}
	if err != nil {
		return fmt.Errorf("stop the private database in %s: %w", filepath.Dir(c.path), err)
	}
	return nil
}
