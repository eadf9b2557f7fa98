package private

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// Commands coordinate through file locks. The kernel frees those of a process
// that dies, so there is no stale lock to clean up.
const (
	usersLock    = "users.lock"   // shared by the commands that use the server; exclusive to stop the server
	startLock    = "start.lock"   // held to check on the server, and to start it
	runningLock  = "running.lock" // inherited by every PostgreSQL process: free only when all have gone
	watchdogLock = "keeper.lock"  // held by the watchdog while it lives
)

func (c *cluster) openLock(name string) (*os.File, error) {
	return c.root.OpenFile(name, os.O_RDWR, 0)
}

// lock waits for a lock; how is syscall.LOCK_SH or syscall.LOCK_EX.
func (c *cluster) lock(ctx context.Context, name string, how int) (*os.File, error) {
	f, err := c.openLock(name)
	if err != nil {
		return nil, err
	}
	if err := poll(ctx, func() (bool, error) { return tryLock(f, how) }); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func tryLock(f *os.File, how int) (bool, error) {
	err := syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, os.NewSyscallError("flock", err)
}

// release unlocks before it closes, because a child that another goroutine is
// forking holds a copy of the descriptor for a moment.
func release(f *os.File) {
	_ = syscall.Flock(int(f.Fd()), syscall.LOCK_UN)
	f.Close()
}

// poll calls done until it says yes or fails. The pause grows with the wait, so
// a short wait ends promptly and a long one costs little.
func poll(ctx context.Context, done func() (bool, error)) error {
	for start := time.Now(); ctx.Err() == nil; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		time.Sleep(min(200*time.Microsecond+time.Since(start)/50, 50*time.Millisecond))
	}
	return context.Cause(ctx)
}
