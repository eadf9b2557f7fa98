package inputs

import (
	"path/filepath"
	"strings"
)

// IsWithin reports whether path is dir or below it. Neither need exist yet, and both may be in buckets.
func IsWithin(path, dir string) bool {
	if path == "" || dir == "" {
		return false
	} else if IsRemote(path) || IsRemote(dir) {
		return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
	}
	return strings.HasPrefix(Resolve(path)+"/", strings.TrimSuffix(Resolve(dir), "/")+"/")
}

// Resolve gives an absolute path without links. Its last parts need not exist.
func Resolve(path string) string {
	path, _ = filepath.Abs(path) // without a working folder, using the path fails too
	if target, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return target
	}
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}
