package sources

import (
	"strings"
	"testing"
)

func TestAMistypedURLIsNoFolder(t *testing.T) {
	for _, place := range []string{
		"reader:secret@127.0.0.1:4984/mfs.field.tracking",
		"reader:sec/ret@127.0.0.1:4984/mfs.field.tracking",
		"https:/reader:secret@127.0.0.1:4984/mfs.field.tracking",
		"https//reader:secret@127.0.0.1:4984/mfs.field.tracking",
		"s3:/exports/phones",
	} {
		if source, err := Parse(place); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %+v and %v", place, source, err)
		}
	}
	for _, place := range []string{"exports", "/mnt/nas@site/10:30", "./a:b@c", "s3/exports"} {
		if source, err := Parse(place); err != nil || source.Kind != Folder {
			t.Errorf("%s gave %+v and %v", place, source, err)
		}
	}
}
