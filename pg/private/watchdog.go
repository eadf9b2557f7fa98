package private

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// The watchdog stops the server when the last command was killed before it could
// do so. It is a second copy of the running program, started under this name.
const watchdogName = "crumbs: database watchdog"

// Running it from init makes it work in every program that calls Start, tests too.
func init() {
	if len(os.Args) != 2 || os.Args[0] != watchdogName {
		return
	}
	if stopWhenUnused(os.Args[1], os.NewFile(3, watchdogLock)) != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// ensureWatchdog starts a watchdog unless there is one.
func (c *cluster) ensureWatchdog() error {
	lock, err := c.openLock(watchdogLock)
	if err != nil {
		return err
	}
	defer lock.Close()
	if locked, err := tryLock(lock, syscall.LOCK_EX); !locked {
		return err
	}
	self, err := executable()
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{
		Path:        self,
		Args:        []string{watchdogName, c.path},
		Env:         []string{},
		Dir:         "/",
		ExtraFiles:  []*os.File{lock},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start the watchdog: %w", err)
	}
	go func() { _ = cmd.Wait() }()
	return nil
}

// stopWhenUnused sleeps until no command holds usersLock, and then stops the server.
func stopWhenUnused(path string, ownLock *os.File) error {
	c, err := openFolder(path)
	if err != nil {
		return err
	}
	defer c.close()
	users, err := c.openLock(usersLock)
	if err != nil {
		return err
	}
	defer release(users)
	// This is released first, so that the next command to get in starts a new watchdog.
	defer release(ownLock)

	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(users.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		return err
	}
	return c.stop()
}
