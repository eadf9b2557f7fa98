package signing

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const draftPrefix = ".crumbs-draft-"

type file struct {
	path  string
	write func(io.Writer) error
}

func fileWith(path string, content []byte) file {
	return file{path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}}
}

// place writes files into one folder. Each goes to a draft first, and once all are on disk,
// move gives them their names, the first file last. So a full disk replaces none of them.
func place(move func(from, to string) error, mode fs.FileMode, files ...file) error {
	return placeFrom(filepath.Dir(files[0].path), move, mode, files...)
}

// placeFrom is place with the drafts in a given folder of the same file system.
func placeFrom(draftDir string, move func(from, to string) error, mode fs.FileMode, files ...file) error {
	folder, err := os.Open(filepath.Dir(files[0].path))
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()

	// Whoever gets the lock knows that any draft is that of a killed process.
	if syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		removeDrafts(folder)
	}
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_SH) // without locks, nobody removes drafts

	drafts := make([]string, 0, len(files))
	defer func() {
		for _, draft := range drafts {
			_ = os.Remove(draft) // already gone after a rename
		}
	}()
	for i, f := range files {
		drafts = append(drafts, filepath.Join(draftDir, draftPrefix+rand.Text()))
		if err := writeSynced(drafts[i], f.write, mode); err != nil {
			return fmt.Errorf("%s: %w", f.path, err)
		}
	}
	for i, f := range slices.Backward(files) {
		if err := move(drafts[i], f.path); err != nil {
			return err
		}
	}
	return folder.Sync()
}

func removeDrafts(folder *os.File) {
	names, _ := folder.Readdirnames(0) // a leftover must not hold up a report
	for _, name := range names {
		if strings.HasPrefix(name, draftPrefix) {
			_ = os.Remove(filepath.Join(folder.Name(), name))
		}
	}
}

func writeSynced(path string, write func(io.Writer) error, mode fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(write(f), f.Sync(), f.Close())
}
