package roster

import (
	"testing"
)

func TestTwoFoldersWithoutADigitAreInDoubtOnlyInAnInbox(t *testing.T) {
	for _, inInbox := range []bool{false, true} {
		claims := Claims{FromFolder: true, FolderOptional: inInbox, Folder: "uploads", Inside: Inside{Subfolder: "west", OnDisk: true}}
		if _, fault := (*Roster)(nil).Owners(claims, []Track{{}}); (fault != nil) != inInbox {
			t.Errorf("in an inbox: %t; got %v", inInbox, fault)
		}
	}
}
