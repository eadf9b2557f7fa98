package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Sweep removes the spaces that this user's killed runs left behind. It leaves
// alone those of runs that are alive, this one included.
func Sweep() error {
	names, err := tempNames()
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil // a TMPDIR that cannot be listed must not stop a run that needs none
	} else if err != nil {
		return fmt.Errorf("look for temporary files of earlier runs: %w", err)
	}
	ourPrefix := prefix()
	for _, name := range names {
		if strings.HasPrefix(name, ourPrefix) {
			err = errors.Join(err, RemoveAbandoned(filepath.Join(os.TempDir(), name)))
		}
	}
	return err
}

func tempNames() ([]string, error) {
	temp, err := os.Open(os.TempDir())
	if err != nil {
		return nil, err
	}
	names, err := temp.Readdirnames(0)
	return names, errors.Join(err, temp.Close())
}

// RemoveAbandoned removes the space at path, unless its run is alive or this user may not.
func RemoveAbandoned(path string) error {
	if info, err := os.Lstat(path); err != nil || !ours(info) || !strings.HasPrefix(info.Name(), namePrefix) {
		return nil
	}
	root, err := claim(path)
	if errors.Is(err, errTaken) {
		return nil
	} else if err != nil {
		return err
	}
	return remove(root)
}
