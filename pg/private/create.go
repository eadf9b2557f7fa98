package private

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// create makes the cluster under another name and renames it when it is whole
// and on disk, so an attempt that is killed leaves nothing that looks like one.
func (r *runner) create(ctx context.Context) error {
	if err := r.root.RemoveAll(newPGData); err != nil {
		return err
	}
	initdb := r.command(ctx, "initdb", "--pgdata", filepath.Join(r.pathForServer(), newPGData),
		"--username", Superuser, "--encoding", "UTF8", "--locale", "C",
		"--auth-local", "trust", "--auth-host", "reject", "--wal-segsize", walSegmentMB, "--no-sync")
	if err := initdb.Run(); err != nil {
		return cmp.Or(ctx.Err(), r.failure("initdb", err))
	}
	conf, err := r.createFile(newPGData+"/postgresql.conf", os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = conf.WriteString(tuning)
	if err := errors.Join(err, conf.Close()); err != nil {
		return err
	}
	if err := r.syncTree(newPGData); err != nil {
		return err
	}
	if err := r.root.Rename(newPGData, pgData); err != nil {
		return err
	}
	return r.sync(".")
}

// syncTree syncs many files at once, so that they share the file system's
// commits. initdb would wait for each of its thousand files in turn.
func (c *cluster) syncTree(top string) error {
	var group errgroup.Group
	group.SetLimit(32)
	err := fs.WalkDir(c.root.FS(), top, func(name string, _ fs.DirEntry, err error) error {
		group.Go(func() error { return c.sync(name) })
		return err
	})
	return errors.Join(err, group.Wait())
}
