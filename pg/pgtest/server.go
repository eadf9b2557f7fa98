package pgtest

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"crumbs/pg/private"
)

// Server is a PostgreSQL of the test's own on a loopback port, with the settings
// that a private one rules out, such as replication and TLS.
type Server struct {
	t     testing.TB
	admin string
}

// NewServer starts one. Each setting is NAME=VALUE.
func NewServer(t testing.TB, settings ...string) *Server {
	t.Helper()
	postgres, err := private.Program("postgres")
	check(t, err)
	postgres, err = filepath.EvalSymlinks(postgres)
	check(t, err)
	dir, port := ServiceDir(t), FreePort(t)
	data := filepath.Join(dir, "data")
	out, err := unprivileged(t, dir, filepath.Join(filepath.Dir(postgres), "initdb"),
		"-D", data, "-U", private.Superuser, "--auth=trust", "--no-sync", "--locale=C", "-E", "UTF8").CombinedOutput()
	if err != nil {
		t.Fatalf("pgtest: initdb: %v\n%s", err, out)
	}
	args := []string{"-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-c", "fsync=off"}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	s := &Server{t, "postgres://" + private.Superuser + "@127.0.0.1:" + port + "/postgres"}
	serve(t, unprivileged(t, dir, postgres, args...), func() error { return execute(s.admin) })
	return s
}

// URL is the package's URL on this server.
func (s *Server) URL() string {
	s.t.Helper()
	name := fmt.Sprintf("test_%d", shared.names.Add(1))
	check(s.t, execute(s.admin, "CREATE ROLE "+name+" LOGIN", "CREATE DATABASE "+name+" OWNER "+name))
	u := parse(s.t, s.admin)
	u.User, u.Path = url.User(name), "/"+name
	return u.String()
}

// Bouncer starts PgBouncer in front of a Server's database, and returns the URL
// that leads through it. Each setting is a line of pgbouncer.ini.
func Bouncer(t testing.TB, databaseURL string, settings ...string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/pgbouncer"); err != nil {
			t.Skip("PgBouncer is not installed; `scripts/need pgbouncer` installs it")
		}
	}
	dir, port, u := ServiceDir(t), FreePort(t), parse(t, databaseURL)
	config := fmt.Sprintf("[databases]\n%s = host=127.0.0.1 port=%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\n"+
		"unix_socket_dir =\nauth_type = trust\nauth_file = users\n%s\n", u.Path[1:], u.Port(), port, strings.Join(settings, "\n"))
	WriteServiceFile(t, dir, "pgbouncer.ini", []byte(config))
	WriteServiceFile(t, dir, "users", fmt.Appendf(nil, "%q %q\n", u.User.Username(), BouncerPassword))
	u.Host = "127.0.0.1:" + port
	serve(t, unprivileged(t, dir, program, "pgbouncer.ini"), func() error {
		conn, err := net.Dial("tcp", u.Host)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return u.String()
}

// BouncerPassword is the one that a Bouncer wants, if its auth_type asks for any.
const BouncerPassword = "right-password"

// FreePort returns a loopback port on which nothing listens.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// ServiceDir returns a folder that belongs to the account which servers run as.
func ServiceDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "crumbs-service-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	giveToService(t, dir)
	return dir
}

// WriteServiceFile puts a file into a ServiceDir, and returns its path.
func WriteServiceFile(t testing.TB, dir, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.WriteFile(path, content, 0o600))
	giveToService(t, path)
	return path
}

func giveToService(t testing.TB, path string) {
	t.Helper()
	if account := serviceAccount(t); account != nil {
		check(t, os.Chown(path, int(account.Uid), int(account.Gid)))
	}
}

// serviceAccount is nil for the caller's own. Neither server runs as root.
func serviceAccount(t testing.TB) *syscall.Credential {
	t.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	check(t, err)
	return &syscall.Credential{Uid: uint32(number(t, nobody.Uid)), Gid: uint32(number(t, nobody.Gid))}
}

func unprivileged(t testing.TB, dir, program string, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir, command.SysProcAttr = dir, &syscall.SysProcAttr{Credential: serviceAccount(t)}
	return command
}

// serve runs a server until the test ends, and waits until it is ready.
func serve(t testing.TB, command *exec.Cmd, ready func() error) {
	t.Helper()
	log, err := os.Create(filepath.Join(command.Dir, "log"))
	check(t, err)
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	check(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGQUIT) // both end at once on this, and PostgreSQL frees its shared memory
		_ = command.Wait()
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := ready(); err == nil {
			return
		} else if time.Now().After(deadline) {
			text, _ := os.ReadFile(log.Name())
			t.Fatalf("pgtest: %s did not start: %v\n%s", command.Path, err, text)
		}
	}
}
