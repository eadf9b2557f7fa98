// Package scratch keeps temporary copies of location data private, and sees to
// it that they go: at the end of the run, or in the next run if this one is killed.
//
// A run has one folder with a random name directly under os.TempDir, so there
// is no fixed path that another user could prepare. It holds a lock on that
// folder, which the kernel releases however the process ends.
package scratch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// Space is one run's temporary space. The zero value is ready, creates nothing
// until it is used, and is safe for concurrent use.
type Space struct {
	// Parent, if set, replaces os.TempDir, for a file that is to be renamed into that
	// folder. Sweep does not look there, so OnCreate must keep track of the space.
	Parent string
	// OnCreate, if set, is told the space's absolute path before anything is put
	// there. What it returns, unless nil, is called once the space has been removed.
	OnCreate func(path string) (onRemove func() error, err error)

	mu       sync.Mutex
	root     *os.File // open and locked
	onRemove func() error
}

// Dir makes a new empty folder that only this user can enter. The caller
// removes it when done.
func (s *Space) Dir() (dir string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root == nil {
		if err := s.create(); err != nil {
			return "", err
		}
	}
	dir, err = os.MkdirTemp(s.root.Name(), "")
	return dir, s.cannotMake(err)
}

func (s *Space) create() error {
	root, err := makeRoot(cmp.Or(s.Parent, os.TempDir()))
	if err != nil {
		return s.cannotMake(err)
	}
	if s.OnCreate != nil {
		if s.onRemove, err = s.OnCreate(root.Name()); err != nil {
			return errors.Join(err, remove(root))
		}
	}
	s.root = root
	return nil
}

func (s *Space) cannotMake(err error) error {
	if err == nil || s.Parent != "" {
		return err
	}
	return fmt.Errorf("make a temporary folder (TMPDIR says where): %w", err)
}

// Close removes everything in the space, which may then be used again.
func (s *Space) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root == nil {
		return nil
	}
	root := s.root
	s.root = nil
	if err := remove(root); err != nil || s.onRemove == nil {
		return err
	}
	return s.onRemove()
}

const namePrefix = "crumbs-scratch-"

func prefix() string { return namePrefix + strconv.Itoa(os.Geteuid()) + "-" }

// makeRoot tries again if a Sweep takes the new folder before it is locked.
func makeRoot(parent string) (*os.File, error) {
	temp, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	for range 100 {
		path, err := os.MkdirTemp(temp, prefix())
		if err != nil {
			return nil, err
		}
		if root, err := claim(path); !errors.Is(err, errTaken) {
			return root, err
		}
	}
	return nil, errTaken
}

var errTaken = errors.New("the folder is in use, gone or another user's")

// claim opens and locks a folder that this user may remove. It follows no link.
func claim(path string) (*os.File, error) {
	root, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errTaken
	} else if err != nil {
		return nil, err
	}
	if err := lock(root); err != nil {
		_ = root.Close()
		return nil, err
	}
	return root, nil
}

func lock(root *os.File) error {
	opened, err := root.Stat()
	if err != nil {
		return err
	}
	if !ours(opened) {
		return errTaken
	}
	err = syscall.Flock(int(root.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return errTaken
	} else if err != nil {
		return fmt.Errorf("lock %s: %w", root.Name(), err)
	}
	// The lock's last holder may have removed the folder since it was opened.
	if named, err := os.Lstat(root.Name()); err != nil || !os.SameFile(opened, named) {
		return errTaken
	}
	return nil
}

func ours(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && info.IsDir() && (int(stat.Uid) == os.Geteuid() || os.Geteuid() == 0 && strings.HasPrefix(info.Name(), namePrefix+strconv.Itoa(int(stat.Uid))+"-"))
}

// remove removes a claimed folder, and only then gives up its lock.
func remove(root *os.File) error {
	if err := errors.Join(os.RemoveAll(root.Name()), root.Close()); err != nil {
		return fmt.Errorf("remove temporary files: %w", err)
	}
	return nil
}
