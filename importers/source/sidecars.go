package source

import (
	"os"
	"path/filepath"
	"slices"
)

// findSidecars maps each file among paths that has sidecars to them, and those to nil.
func findSidecars(paths []string, isFolder func(string) bool) map[string][]string {
	families, sidecars := map[string][]string{}, map[string][]string{}
	for _, path := range paths {
		if key, suffix := FamilyOf(path); suffix != "" && !isFolder(path) && !slices.Contains(families[key], path) {
			families[key] = append(families[key], path)
		}
	}
	for _, path := range paths {
		if key, suffix := FamilyOf(path); suffix == "" && families[key] != nil && !isFolder(path) {
			sidecars[path] = families[key]
			for _, sidecar := range families[key] {
				sidecars[sidecar] = nil
			}
		}
	}
	return sidecars
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// withUnnamedSidecars finds the log of a database that the user named without it.
func withUnnamedSidecars(in Input) []string {
	files := slices.Clip(in.Names())
	plain := unpackedName(in.Path)
	for _, sidecar := range []string{plain + walSuffix, plain + walSuffix + filepath.Ext(in.Path)} {
		if _, err := os.Lstat(sidecar); err == nil && !slices.Contains(files, sidecar) {
			files = append(files, sidecar)
		}
	}
	if len(files) == 1 {
		return nil
	}
	return files
}
