package source

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/zlib"

	"crumbs/model/outcome"
)

var faultBackupEncrypted = outcome.Fault{
	Reason: outcome.Encrypted, Cause: "the Android backup is encrypted",
	Fix: "unpack it with its password, as Android Backup Extractor does, and import the tar file",
}

// unpackAndroidBackup gives the tar that follows the four lines of an `adb backup` file.
func unpackAndroidBackup(packed *bufio.Reader) (content io.Reader, release func(), err error) {
	var lines [4]string // the magic, a version, whether it is compressed, the cipher
	release = func() {}
	for i := range lines {
		line, err := packed.ReadSlice('\n')
		if err != nil {
			return nil, release, err
		}
		lines[i] = string(line[:len(line)-1])
	}
	switch {
	case lines[3] != "none":
		return nil, release, &faultBackupEncrypted
	case lines[2] == "0":
		return packed, release, nil
	}
	content, err = zlib.NewReader(packed)
	return content, release, err
}
