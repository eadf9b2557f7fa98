package bucket

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"io"
	"mime"
	"path"

	"github.com/minio/minio-go/v7"
)

// partSize is what an upload holds in memory. S3 takes 10,000 parts.
const partSize = 8 << 20

// Put stores an object whole or, if fill fails, not at all.
func (c *Client) Put(ctx context.Context, at Location, fill func(io.Writer) error) error {
	u := &upload{Client: c, ctx: ctx, at: at}
	u.options = minio.PutObjectOptions{ContentType: mime.TypeByExtension(path.Ext(at.Key)), DisableContentSha256: true}
	err := fill(u)
	if err == nil {
		err = u.finish()
	}
	if err != nil && u.id != "" {
		_ = c.api.AbortMultipartUpload(ctx, at.Bucket, at.Key, u.id) // or else Uploads shows it
	}
	return err
}

// upload sends what is written to it in one request, or in parts once it is too large.
type upload struct {
	*Client
	ctx     context.Context
	at      Location
	options minio.PutObjectOptions

	unsent []byte
	id     string // empty until the first part
	parts  []minio.CompletePart
}

func (u *upload) Write(p []byte) (int, error) {
	if len(u.unsent) >= partSize {
		if err := u.sendPart(); err != nil {
			return 0, err
		}
	}
	u.unsent = append(u.unsent, p...)
	return len(p), nil
}

func (u *upload) send(request func(context.Context) error) error {
	return u.call(u.ctx, u.at, "s3:PutObject", request)
}

// sums let the server check what arrives. A bucket with Object Lock insists on MD5.
func (u *upload) sums() (md5Base64, sha256Hex string) {
	weak, strong := md5.Sum(u.unsent), sha256.Sum256(u.unsent)
	return base64.StdEncoding.EncodeToString(weak[:]), hex.EncodeToString(strong[:])
}

func (u *upload) sendPart() error {
	options := minio.PutObjectPartOptions{DisableContentSha256: true}
	options.Md5Base64, options.Sha256Hex = u.sums()
	return u.send(func(ctx context.Context) (err error) {
		if u.id == "" {
			if u.id, err = u.api.NewMultipartUpload(ctx, u.at.Bucket, u.at.Key, u.options); err != nil {
				return err
			}
		}
		part, err := u.api.PutObjectPart(ctx, u.at.Bucket, u.at.Key, u.id, len(u.parts)+1, bytes.NewReader(u.unsent), int64(len(u.unsent)), options)
		if err == nil {
			u.parts, u.unsent = append(u.parts, minio.CompletePart{PartNumber: len(u.parts) + 1, ETag: part.ETag}), u.unsent[:0]
		}
		return err
	})
}

func (u *upload) finish() error {
	if u.id == "" {
		weak, strong := u.sums()
		return u.send(func(ctx context.Context) error {
			_, err := u.api.PutObject(ctx, u.at.Bucket, u.at.Key, bytes.NewReader(u.unsent), int64(len(u.unsent)), weak, strong, u.options)
			return err
		})
	}
	if len(u.unsent) > 0 {
		if err := u.sendPart(); err != nil {
			return err
		}
	}
	return u.send(func(ctx context.Context) error {
		_, err := u.api.CompleteMultipartUpload(ctx, u.at.Bucket, u.at.Key, u.id, u.parts, u.options)
		return err
	})
}
