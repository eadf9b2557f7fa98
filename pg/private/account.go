package private

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// serverAccount returns whom the server must run as, or nil for the caller.
// PostgreSQL refuses to run as root, so root runs it as the folder's owner, and
// first gives a new folder to an ordinary account.
func serverAccount(c *cluster) (*syscall.Credential, error) {
	info, err := c.root.Stat(".")
	if err != nil {
		return nil, err
	}
	owner := ownerOf(info)
	switch {
	case os.Geteuid() != 0 && int(owner.Uid) == os.Geteuid():
		return nil, nil
	case os.Geteuid() != 0:
		return nil, errors.New("it belongs to another user; run crumbs as that user")
	case owner.Uid != 0:
		return owner, nil
	case runtime.GOOS != "linux":
		return nil, errors.New("PostgreSQL does not run as root; run crumbs as an ordinary user")
	}

	account, err := accountFor(filepath.Dir(c.path))
	if err != nil {
		return nil, err
	}
	// A link could point at any folder of root's.
	if direct, err := os.Lstat(c.path); err != nil || !os.SameFile(info, direct) {
		return nil, fmt.Errorf("%s is a link to a folder of root's; give that folder to an ordinary user", c.path)
	}
	if err := c.root.Chown(".", int(account.Uid), int(account.Gid)); err != nil {
		return nil, fmt.Errorf("PostgreSQL does not run as root, and its folder cannot be given to another user: %w", err)
	}
	return account, nil
}

// accountFor chooses that account. It prefers the data folder's owner, who can then use the database too.
func accountFor(dataDir string) (*syscall.Credential, error) {
	info, err := os.Stat(dataDir)
	if err != nil {
		return nil, err
	}
	// initdb refuses an account with no name, such as a volume's owner in a container.
	account, err := user.LookupId(strconv.Itoa(int(ownerOf(info).Uid)))
	for _, name := range []string{"postgres", "nobody"} {
		if err != nil || account.Uid == "0" {
			account, err = user.Lookup(name)
		}
	}
	if err != nil {
		return nil, errors.New("PostgreSQL does not run as root, and there is no user postgres or nobody to run it as")
	}
	uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

func ownerOf(info fs.FileInfo) *syscall.Credential {
	stat := info.Sys().(*syscall.Stat_t)
	return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
}
