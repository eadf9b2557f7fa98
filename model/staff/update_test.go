package staff

import (
	"fmt"
	"slices"
	"testing"
)

func TestIDsFollowAPersonFromFileToFile(t *testing.T) {
	var stored []Entry
	load := func(want string, file ...[]string) {
		t.Helper()
		var entries []Entry
		for _, ids := range file {
			entries = append(entries, Entry{ID: ids[0], FormerIDs: ids[1:], Status: Listed})
		}
		listed, missing := Update(stored, entries)
		stored = slices.Concat(listed, missing)
		var got string
		for _, entry := range stored {
			got += fmt.Sprintf("%s%v", entry.Status, entry.IDs())
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	load("listed[B A]listed[Y X]", []string{"B", "A"}, []string{"Y", "X"})
	load("listed[C b A]unlisted[Y X]", []string{"C", "b"})
	load("listed[C b A]listed[X]unlisted[Y]", []string{"C", "b"}, []string{"X"})
	load("listed[C]unlisted[X]unlisted[Y]", []string{"C"})
}
