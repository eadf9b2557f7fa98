// Package private runs a PostgreSQL server of crumbs' own from the installed
// programs, so that nothing needs configuring. The server listens only on a
// socket in a folder that is closed to other users. It is shared by the commands
// that run at once, and stops when the last of them ends, however that ends.
package private

import (
	"context"
	"errors"
	"fmt"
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

// Server is one user's claim on the running server.
type Server struct {
	connString string
	leave      func() error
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
	}
	if err != nil {
		return nil, fmt.Errorf("open the private database in %s: %w", dataDir, err)
	}
	claim, err := c.lock(ctx, usersLock, syscall.LOCK_SH)
	if err != nil {
		c.close()
		return nil, fmt.Errorf("join the private database in %s: %w", dataDir, err)
	}
	s := &Server{
		connString: connString(c.socketDir),
		leave:      sync.OnceValue(func() error { return c.leave(claim) }),
	}
	if err := c.ensureRunning(ctx, binDir); err != nil {
		return nil, errors.Join(fmt.Errorf("start the private database in %s: %w", dataDir, err), s.Close())
	}
	clearClientEnvironment()
	return s, nil
}

// ConnString returns the superuser's connection URL, which is good until Close,
// in this process and in programs that it runs. It outlasts a restart of the server.
func (s *Server) ConnString() string { return s.connString }

// Close gives up the claim. For the last user it stops the server, and returns
// once the server has gone. Calling it again does nothing.
func (s *Server) Close() error { return s.leave() }

func (c *cluster) ensureRunning(ctx context.Context, binDir string) error {
	gate, err := c.lock(ctx, startLock, syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer release(gate)

	if err := c.ensureKeeper(); err != nil {
		return err
	}
	running, err := c.settle(ctx)
	if running == nil {
		return err
	}
	// Not released: the lock must stay with the programs that inherit it.
	defer running.Close()

	r, err := c.newRunner(ctx, binDir, running)
	if err != nil {
		return err
	}
	defer r.close()
	if !c.exists() {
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

func (c *cluster) leave(claim *os.File) error {
	defer c.close()
	defer release(claim)
	last, err := tryLock(claim, syscall.LOCK_EX)
	if last {
		err = c.stop()
	}
	if err != nil {
		return fmt.Errorf("stop the private database in %s: %w", filepath.Dir(c.path), err)
	}
	return nil
}
