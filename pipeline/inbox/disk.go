package inbox

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// draftFile is written and then renamed. One is enough, as one process writes at a time.
const draftFile = ownFolder + "/draft"

var errNoFolder = errors.New("a file or link has taken the place of done/ or failed/; remove it")

// entry is a name in a folder. It describes a link itself, not its target.
type entry struct {
	name string
	stat unix.Stat_t
}

func (e *entry) isFolder() bool { return e.stat.Mode&unix.S_IFMT == unix.S_IFDIR }
func (e *entry) isFile() bool   { return e.stat.Mode&unix.S_IFMT == unix.S_IFREG }

// changed gives the ctime. Unlike the mtime, upload tools cannot set it back.
func (e *entry) changed() time.Time { return time.Unix(e.stat.Ctim.Unix()) }

// list gives a folder's entries in order: those named, or else all. What has
// vanished is left out, and a folder that has is empty.
func (ib *Inbox) list(dir string, names ...string) (entries []entry, err error) {
	folder, err := ib.root.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, unlessGone(err)
	}
	defer folder.Close()
	if names == nil {
		if names, err = folder.Readdirnames(0); err != nil {
			return nil, unlessGone(err)
		}
		slices.Sort(names)
	}
	for _, name := range names {
		e := entry{name: name}
		if err := unix.Fstatat(int(folder.Fd()), name, &e.stat, unix.AT_SYMLINK_NOFOLLOW); err == nil {
			entries = append(entries, e)
		} else if unlessGone(err) != nil {
			return nil, err
		}
	}
	return entries, nil
}

// replace writes one of the inbox's own files, whole and durably.
func (ib *Inbox) replace(name string, fill func(*json.Encoder) error) error {
	if err := ib.write(draftFile, nil); err != nil {
		return err
	}
	file, err := ib.root.OpenFile(draftFile, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	lines := bufio.NewWriterSize(file, 64<<10)
	if err := cmp.Or(fill(json.NewEncoder(lines)), lines.Flush(), file.Sync(), file.Close()); err != nil {
		_ = ib.root.Remove(draftFile) // the disk may be full
		return err
	}
	if err := ib.root.Rename(draftFile, name); err != nil {
		return err
	}
	folder, err := ib.root.Open(path.Dir(name))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (ib *Inbox) write(name string, content []byte) error {
	if err := ib.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if err := ib.root.WriteFile(name, content, 0o600); err != nil {
		return err
	}
	return ib.chownToOwner(name)
}

func (ib *Inbox) makeFolder(name string) error {
	if info, err := ib.root.Lstat(name); err == nil && !info.IsDir() {
		return errNoFolder
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := ib.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if err := ib.root.Mkdir(name, 0o700); err != nil {
		return err
	}
	return ib.chownToOwner(name)
}

// chownToOwner keeps a command that root ran from locking the inbox's owner out.
func (ib *Inbox) chownToOwner(name string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	info, err := ib.root.Stat(".")
	if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	return ib.root.Lchown(name, int(owner.Uid), int(owner.Gid))
}

// prune removes dir and the folders above it, for as long as they are empty.
func (ib *Inbox) prune(dir string) {
	for dir != "." && dir != doneFolder && dir != failedFolder {
		if info, err := ib.root.Lstat(dir); err != nil || !info.IsDir() || ib.root.Remove(dir) != nil {
			return
		}
		dir = path.Dir(dir)
	}
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// withoutPath takes the file's name out of an error.
func withoutPath(err error) error {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		return withoutPath(onPath.Err)
	}
	if onLink, ok := errors.AsType[*os.LinkError](err); ok {
		return withoutPath(onLink.Err)
	}
	return err
}

// stepError says which step an error comes from. It gives nil for nil.
func stepError(step string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%s the inbox: %w; crumbs must be able to write to every folder in it", step, withoutPath(err))
	}
	return fmt.Errorf("%s the inbox: %w", step, withoutPath(err))
}
