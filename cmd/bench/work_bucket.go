package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/minio/minio-go/v7"

	"crumbs/importers/bucket/buckettest"
)

// bucket times a backfill from an S3 server on loopback beside the same files on disk.
func (b *bench) bucket() {
	const name = "bench"
	server, err := buckettest.Start(b.ctx, filepath.Join(b.scratch, "minio"))
	if errors.Is(err, buckettest.ErrNotInstalled) {
		b.note("The bucket was left out: %v.", err)
		return
	} else if b.check(err); err != nil {
		return
	}
	defer server.Stop()
	b.check(server.Admin.MakeBucket(b.ctx, name, minio.MakeBucketOptions{}))

	f := fleet{b.sized(100), liveDays}
	for _, kind := range []struct {
		name string
		in   input
	}{{"phone databases", b.phones(f)}, {"GPX files", b.shifts()}} {
		prefix := filepath.Base(kind.in.dir)
		b.check(server.Upload(b.ctx, kind.in.dir, name, prefix))
		backfill := func(path string) timing {
			return median(b.repeats, func(int) timing {
				b.emptyDatabase()
				t := b.timed(command{"env"}.with(buckettest.Env(server.URL)...).with(b.crumbs("backfill", path).with(kind.in.flags...)...))
				b.expect(trackingTable, kind.in.want)
				return t
			})
		}
		disk, ours := backfill(kind.in.dir), backfill("s3://"+name+"/"+prefix)
		b.row(fmt.Sprintf("`backfill` of %s (%s) from a bucket", kind.name, megabytes(kind.in.bytes)),
			ours, within(ours, disk, "the same files on disk ("+seconds(disk.wall)+")", 1.5))
	}
	b.note("The bucket is MinIO on loopback, which shares the processors with crumbs and PostgreSQL.")
}
