package private

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// executable works even after an upgrade has replaced the program's file.
func executable() (string, error) { return "/proc/self/exe", nil }

// pathForServer names the cluster's folder by the descriptor that PostgreSQL's
// programs inherit. Their account then needs no way through the folders above
// it, such as /root.
func (*cluster) pathForServer() string { return "/proc/self/fd/3" }

// shortAlias returns another name for dir, good until remove is called.
func shortAlias(dir string) (alias string, remove func(), err error) {
	f, err := os.Open(dir)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), f.Fd()), func() { f.Close() }, nil
}

// postmasterPID asks the kernel who is listening. For a server in another
// container it returns 0, where the pid file would name an unrelated process.
func (*cluster) postmasterPID(conn *net.UnixConn) (int, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var peer *syscall.Ucred
	controlErr := raw.Control(func(fd uintptr) {
		peer, err = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	})
	if err := errors.Join(controlErr, err); err != nil {
		return 0, err
	}
	return int(peer.Pid), nil
}

// killOrphanedBackends ends the backends of a killed postmaster. A busy one would not
// notice until its statement was done. A backend is a process that works in
// the data directory and has inherited runningLock.
func (c *cluster) killOrphanedBackends() {
	data, dataErr := c.root.Stat(pgData)
	running, runningErr := c.root.Stat(runningLock)
	if dataErr != nil || runningErr != nil {
		return
	}
	is := func(link string, ours os.FileInfo) bool {
		theirs, err := os.Stat(link)
		return err == nil && os.SameFile(theirs, ours)
	}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		pid, err := strconv.Atoi(filepath.Base(process))
		if err == nil && is(process+"/cwd", data) && is(process+"/fd/4", running) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have just gone
		}
	}
}
