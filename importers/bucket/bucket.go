// Package bucket reads and writes S3-compatible storage, with the settings that
// the AWS tools use.
package bucket

import (
	"errors"
	"strings"

	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const scheme = "s3://"

// IsURL reports whether a path that a user gave names a place in a bucket.
func IsURL(path string) bool {
	return len(path) >= len(scheme) && strings.EqualFold(path[:len(scheme)], scheme)
}

// Location is an object or a folder of objects.
type Location struct {
	Bucket string
	Key    string // empty for the whole bucket
}

// Parse reads s3://BUCKET/KEY. As in the AWS tools, the key is taken as it is typed.
func Parse(url string) (Location, error) {
	if !IsURL(url) {
		return Location{}, errors.New("a place in a bucket is written s3://BUCKET/PREFIX")
	}
	name, key, _ := strings.Cut(url[len(scheme):], "/")
	switch {
	case strings.ContainsAny(name, ":@"):
		return Location{}, errors.New("an s3:// address holds no key, host or port; give those in AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL")
	case s3utils.CheckValidBucketName(name) != nil:
		return Location{}, errors.New("the s3:// address does not start with a bucket's name; write s3://BUCKET/PREFIX")
	case s3utils.IsS3ExpressBucket(name):
		return Location{}, errors.New("a directory bucket lists its objects in no order, which could part a database from its log; use a general purpose bucket")
	}
	return Location{name, key}, nil
}

func (l Location) String() string { return scheme + l.Bucket + "/" + l.Key }

// Folder gives the location with a key that is empty or ends in a slash.
func (l Location) Folder() Location {
	if l.Key != "" && !strings.HasSuffix(l.Key, "/") {
		l.Key += "/"
	}
	return l
}

// Join gives the object of that name in the folder l.
func (l Location) Join(name string) Location { return Location{l.Bucket, l.Folder().Key + name} }
