package private

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const (
	minMajor    = 14
	binVariable = "CRUMBS_PG_BIN"
)

// Program returns the path of one of PostgreSQL's programs, such as psql, of
// version 14 or newer. It looks in CRUMBS_PG_BIN, then on PATH, then where
// package managers put them.
func Program(name string) (string, error) {
	return findProgram(context.Background(), os.Getenv(binVariable), name, 0, nil)
}

// findProgram returns the first program that account can run and that has the
// given major version, or any supported one if that is 0. It looks in the folder
// chosen first.
func findProgram(ctx context.Context, chosen, name string, major int, account *syscall.Credential) (string, error) {
	dirs := slices.Concat(filepath.SplitList(os.Getenv("PATH")), usualDirs())
	if chosen != "" {
		chosen, err := filepath.Abs(chosen)
		if err != nil {
			return "", err
		}
		if !isProgram(filepath.Join(chosen, name)) {
			return "", fmt.Errorf("%s names %s, which has no program %s; correct it, or unset it and %s",
				binVariable, chosen, name, installAdvice(major))
		}
		if major == 0 {
			dirs = nil // other folders are searched only for the version of an existing cluster
		}
		dirs = slices.Insert(dirs, 0, chosen)
	}

	var rejected []string
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if !filepath.IsAbs(path) || !isProgram(path) {
			continue
		}
		switch found, err := majorOf(ctx, path, account); {
		case ctx.Err() != nil:
			return "", ctx.Err()
		case err != nil && account != nil:
			rejected = append(rejected, fmt.Sprintf("%s does not run as the server's user %d: %v", path, account.Uid, err))
		case err != nil:
			rejected = append(rejected, fmt.Sprintf("%s does not run: %v", path, err))
		case found == major, major == 0 && found >= minMajor:
			return path, nil
		default:
			rejected = append(rejected, fmt.Sprintf("%s is version %d", path, found))
		}
	}
	return "", notInstalled(name, major, rejected)
}

func notInstalled(name string, major int, rejected []string) error {
	problem := fmt.Sprintf("the program %s of PostgreSQL %d or newer was not found", name, minMajor)
	if major != 0 {
		problem = fmt.Sprintf("it was made by PostgreSQL %d and needs that version, which was not found", major)
	}
	if slices.Sort(rejected); len(rejected) > 0 {
		problem += " (" + strings.Join(slices.Compact(rejected), "; ") + ")"
	}
	advice := fmt.Sprintf("set %s to the folder of its programs, or %s", binVariable, installAdvice(major))
	if major != 0 {
		advice = "there are two ways out. One: " + advice + "; then `crumbs migrate --upgrade-postgres` moves to the newest version. " +
			"Two: move `" + clusterFolder + "` out of the data folder, run `crumbs restore BACKUP --take-over`, and then delete what you moved"
	}
	return fmt.Errorf("%s; %s", problem, advice)
}

func installAdvice(major int) string {
	command, versioned := "conda install -c conda-forge postgresql", "conda install -c conda-forge postgresql=%d"
	switch {
	case runtime.GOOS == "darwin":
		command, versioned = "brew install postgresql@18", "brew install postgresql@%d"
	case isProgram("/usr/bin/apt-get"):
		command, versioned = "sudo apt-get install postgresql", "sudo apt-get install postgresql-%d"
	case isProgram("/usr/bin/dnf"):
		command, versioned = "sudo dnf install postgresql-server", "sudo dnf install postgresql%d-server"
	}
	if major != 0 {
		command = fmt.Sprintf(versioned, major)
	}
	if os.Geteuid() == 0 {
		command = strings.TrimPrefix(command, "sudo ")
	}
	return "install PostgreSQL with: " + command
}

// usualDirs lists where package managers put the programs, each one's newest first.
func usualDirs() []string {
	var dirs []string
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin",                               // Debian, Ubuntu
		"/usr/pgsql-*/bin",                                        // Red Hat, from postgresql.org
		"/usr/bin",                                                // Red Hat's own, for a command with no PATH
		"/usr/libexec/postgresql*",                                // Alpine
		"/opt/homebrew/opt/postgresql*/bin",                       // Homebrew on Apple silicon
		"/usr/local/opt/postgresql*/bin",                          // on Intel
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",          // on Linux
		"/Applications/Postgres.app/Contents/Versions/[1-9]*/bin", // Postgres.app
		"/usr/local/pgsql/bin",                                    // built from source
		"/opt/conda/bin",
	} {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches)
		dirs = append(dirs, matches...)
	}
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		dirs = append(dirs, filepath.Join(prefix, "bin"))
	}
	for _, conda := range []string{"miniforge3", "miniconda3", "anaconda3", "micromamba"} {
		dirs = append(dirs, filepath.Join(cmp.Or(os.Getenv("HOME"), "/"), conda, "bin"))
	}
	return dirs
}

func isProgram(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

func majorOf(ctx context.Context, path string, account *syscall.Credential) (int, error) {
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.Env = programEnvironment
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: account}
	out, err := cmd.Output()
	if err != nil {
		return 0, err
	}
	version := versionLine.FindSubmatch(out)
	if version == nil {
		return 0, errors.New("it states no PostgreSQL version")
	}
	return strconv.Atoi(string(version[1]))
}
