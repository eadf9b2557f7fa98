package clitest

import (
	"testing"

	"filippo.io/age"

	"crumbs/pipeline/backup"
	"crumbs/pipeline/backup/place"
)

// UnpackBackup shows the content of each file that a backup lists, decrypted and decompressed.
func UnpackBackup(t *testing.T, path string, show func(name string, content []byte), identities ...age.Identity) {
	t.Helper()
	at, err := place.Parse(path)
	if err != nil {
		t.Fatal(err)
	}
	source, err := backup.Open(t.Context(), at, identities)
	if err == nil {
		err = source.Unpack(t.Context(), show)
	}
	if err != nil {
		t.Fatal(err)
	}
}
