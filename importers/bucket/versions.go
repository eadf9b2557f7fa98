package bucket

import (
	"context"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"
)

// Version is anything that a bucket keeps under a key. A plain DELETE in a
// versioned bucket only adds a marker, and no listing of objects shows an upload.
type Version struct {
	Key     string
	Size    int64
	Current bool // a plain GET gives it
	Upload  bool // it is a multipart upload that has not finished

	id string
}

// Versions lists the versions, delete markers and folders whose keys start with
// at's and have no further slash.
func (c *Client) Versions(ctx context.Context, at Location) (all []Version, err error) {
	err = c.call(ctx, at, "s3:ListBucketVersions", func(ctx context.Context) error {
		all = nil
		return c.eachVersion(ctx, at, false, func(info minio.ObjectInfo) {
			all = append(all, Version{Key: info.Key, Size: info.Size, Current: info.IsLatest && !info.IsDeleteMarker, id: info.VersionID})
		})
	})
	return all, err
}

// CountOldVersions counts the replaced and deleted objects that a folder still keeps, at any depth.
func (c *Client) CountOldVersions(ctx context.Context, at Location) (n int64, err error) {
	err = c.call(ctx, at, "s3:ListBucketVersions", func(ctx context.Context) error {
		n = 0
		return c.eachVersion(ctx, at.Folder(), true, func(info minio.ObjectInfo) {
			if !info.IsLatest && !info.IsDeleteMarker && info.Size > 0 {
				n++
			}
		})
	})
	return n, err
}

func (c *Client) eachVersion(ctx context.Context, at Location, recursive bool, visit func(minio.ObjectInfo)) error {
	for info := range c.api.ListObjectsIter(ctx, at.Bucket, minio.ListObjectsOptions{Prefix: at.Key, Recursive: recursive, WithVersions: true}) {
		if info.Err != nil {
			return info.Err
		}
		visit(info)
	}
	return ctx.Err()
}

// Uploads lists the unfinished uploads that lie directly in a folder.
func (c *Client) Uploads(ctx context.Context, folder Location) (all []Version, err error) {
	var page minio.ListMultipartUploadsResult
	for more := true; more && err == nil; more = page.IsTruncated {
		afterKey, afterID := page.NextKeyMarker, page.NextUploadIDMarker
		err = c.call(ctx, folder, "s3:ListBucketMultipartUploads", func(ctx context.Context) (err error) {
			// MinIO lists none under a prefix.
			page, err = c.api.ListMultipartUploads(ctx, folder.Bucket, "", afterKey, afterID, "", pageSize)
			return err
		})
		for _, upload := range page.Uploads {
			if name, ok := strings.CutPrefix(upload.Key, folder.Folder().Key); ok && !strings.Contains(name, "/") {
				all = append(all, Version{Key: upload.Key, Upload: true, id: upload.UploadID})
			}
		}
	}
	return all, err
}

// Remove takes one version or upload away for good.
func (c *Client) Remove(ctx context.Context, bucket string, v Version) error {
	if v.Upload {
		return c.call(ctx, Location{bucket, v.Key}, "s3:AbortMultipartUpload", func(ctx context.Context) error {
			if err := c.api.AbortMultipartUpload(ctx, bucket, v.Key, v.id); replyOf(err).Code != "NoSuchUpload" {
				return err
			}
			return nil
		})
	}
	return c.call(ctx, Location{bucket, v.Key}, "s3:DeleteObjectVersion", func(ctx context.Context) error {
		return c.api.RemoveObject(ctx, bucket, v.Key, minio.RemoveObjectOptions{VersionID: v.id})
	})
}

// HasObjectLock reports whether the bucket can forbid removal.
func (c *Client) HasObjectLock(ctx context.Context, at Location) (locked bool, err error) {
	err = c.call(ctx, at, "s3:GetBucketObjectLockConfiguration", func(ctx context.Context) error {
		state, _, _, _, err := c.api.GetObjectLockConfig(ctx, at.Bucket)
		if reply := replyOf(err); reply.Code == "ObjectLockConfigurationNotFoundError" || reply.StatusCode == http.StatusNotImplemented {
			return nil
		}
		locked = state == "Enabled"
		return err
	})
	return locked, err
}
