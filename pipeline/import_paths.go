package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"crumbs/model/redact"
	"crumbs/pipeline/inputs"
)

// CheckPaths needs one of the paths to exist, and each remote one to answer. It comes
// before an import, so that a mistyped path creates no database.
func CheckPaths(ctx context.Context, paths []string) error {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return path == StdinPath || inputs.IsRemote(path) || !errors.Is(err, os.ErrNotExist)
	}
	if !slices.ContainsFunc(paths, exists) {
		return fmt.Errorf("%s does not exist", redact.Printable(paths[0]))
	}
	for _, path := range paths {
		if inputs.IsRemote(path) {
			if err := inputs.Reach(ctx, path); err != nil {
				return err
			}
		}
	}
	return nil
}
