package place

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const draftPrefix = ".crumbs-draft-"

// folder is an absolute path without links, so that it has one name however it was typed.
type folder string

func newFolder(path string) (folder, error) {
	path, err := filepath.Abs(path)
	return folder(withoutLinks(path)), err
}

func withoutLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	} else if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(withoutLinks(filepath.Dir(path)), filepath.Base(path))
}

func (f folder) String() string { return string(f) }

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.Base(name)) }

func (f folder) Create(context.Context) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	return os.Chmod(string(f), 0o700)
}

func (f folder) List(context.Context) (files []File, err error) {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		// The folder may be a file system of its own.
		if info, gone := entry.Info(); gone == nil && entry.Name() != "lost+found" {
			files = append(files, File{entry.Name(), info.Size(), strings.HasPrefix(entry.Name(), draftPrefix)})
		}
	}
	return files, unlessAbsent(err)
}

func (f folder) Open(_ context.Context, name string) (io.ReadCloser, error) {
	return os.Open(f.path(name))
}

func (f folder) Write(_ context.Context, name string, fill func(io.Writer) error) error {
	draft, err := os.OpenFile(f.path(draftPrefix+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(draft, 256<<10)
	if err = cmp.Or(f.chownToOwner(draft), fill(buffered), buffered.Flush(), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), f.path(name))
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // or else the next List shows it
		return err
	}
	return f.sync()
}

// chownToOwner keeps a command that root ran from locking the folder's owner out.
func (f folder) chownToOwner(file *os.File) error {
	info, err := os.Stat(string(f))
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	return file.Chown(int(owner.Uid), int(owner.Gid))
}

func (f folder) Remove(_ context.Context, names ...string) (err error) {
	if len(names) == 0 {
		return nil
	}
	for _, name := range names {
		err = cmp.Or(err, unlessAbsent(os.Remove(f.path(name))))
	}
	return cmp.Or(err, f.sync())
}

func (f folder) sync() error {
	dir, err := os.Open(string(f))
	if err != nil {
		return err
	}
	return cmp.Or(dir.Sync(), dir.Close())
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
