package private

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"
	"time"
)

// Lines of PostgreSQL's pid file.
const (
	portLine   = 3
	statusLine = 7
)

// pidFileLine returns "" for a line that has not been written.
func (c *cluster) pidFileLine(n int) string {
	text, _ := c.root.ReadFile(pidFile)
	if lines := strings.Split(string(text), "\n"); n < len(lines) {
		return strings.TrimSpace(lines[n])
	}
	return ""
}

// stop asks for a fast shutdown, which rolls back open transactions and writes
// a checkpoint, and waits for it. The caller holds usersLock exclusively.
func (c *cluster) stop() error {
	running, err := c.awaitExit(context.Background(), func(conn *net.UnixConn) (bool, error) {
		pid, err := c.postmasterPID(conn)
		if err != nil || pid <= 0 {
			return true, err // no pid: it runs in another container, whose watchdog will stop it
		}
		if err := syscall.Kill(pid, syscall.SIGINT); !errors.Is(err, syscall.ESRCH) {
			return false, os.NewSyscallError("kill", err)
		}
		return false, nil
	})
	if running != nil {
		release(running)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the folder was deleted, which PostgreSQL takes as an order to stop
	}
	return err
}

const (
	exitTimeout  = 5 * time.Minute        // allows for a last checkpoint on a slow disk
	dialInterval = 100 * time.Millisecond // each connection costs the server a fork
)

// awaitExit waits until every PostgreSQL process has gone, and returns runningLock,
// held. While the postmaster listens, it passes connections to stopWaiting; if
// that returns true, awaitExit returns no lock.
func (c *cluster) awaitExit(ctx context.Context, stopWaiting func(*net.UnixConn) (bool, error)) (*os.File, error) {
	running, err := c.openLock(runningLock)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, exitTimeout,
		fmt.Errorf("PostgreSQL's processes in %s neither answer nor end; stop them and try again", c.path))
	defer cancel()

	var gone bool
	var answered time.Time
	err = poll(ctx, func() (_ bool, err error) {
		if gone, err = tryLock(running, syscall.LOCK_EX); gone || err != nil || time.Since(answered) < dialInterval {
			return gone, err
		}
		conn, dialErr := c.dial()
		if errors.Is(dialErr, syscall.ECONNREFUSED) {
			c.killOrphanedBackends() // the socket is there but nothing listens, so the postmaster was killed
		}
		if conn == nil {
			return false, nil
		}
		defer conn.Close()
		answered = time.Now()
		return stopWaiting(conn)
	})
	if !gone {
		running.Close()
		return nil, err
	}
	return running, nil
}

// clearStaleFiles removes what a killed server leaves. PostgreSQL would take
// any process that now has the old pid, a zombie too, for a running server.
// The caller holds runningLock.
func (c *cluster) clearStaleFiles() error {
	if p := c.pidFileLine(portLine); p != "" && p != port {
		return nil // a server that crumbs did not start holds no lock, and may still be running
	}
	return errors.Join(c.root.RemoveAll(pidFile), c.root.RemoveAll(socketFile), c.root.RemoveAll(socketFile+".lock"))
}

// launch starts the server and waits until it takes connections.
func (r *runner) launch(ctx context.Context) error {
	cmd := r.command(context.WithoutCancel(ctx), "postgres", r.serverArgs()...)
	if err := cmd.Start(); err != nil {
		return r.failure("postgres", err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	return poll(ctx, func() (bool, error) {
		select {
		case err := <-exited:
			return false, r.failure("postgres", err)
		default:
			return r.pidFileLine(statusLine) == "ready" && r.has(socketFile), nil
		}
	})
}
