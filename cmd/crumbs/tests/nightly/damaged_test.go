package nightly_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestAnErasureReachesADamagedDocumentByItsID(t *testing.T) {
	s := readySite(t)
	receipt := clitest.JSON[struct{ Receipt string }](s.Crumbs, 0, "erase", "E-1", "--yes").Receipt
	for _, employee := range []string{"E-1", "E-2"} {
		s.Write("inbox/"+employee+".jsonl", fmt.Appendf(nil, `{"_id":"track:%s:%s","type":"tracking","tracking":{"1":[50.1,`, clitest.Ago(2), employee))
	}
	s.run(3)
	files := s.inboxes()[0].Files
	if len(files) != 1 || filepath.Base(files[0].Path) != "E-2.jsonl" || !files[0].MayHoldAnyone {
		t.Errorf("want only the colleague's file, and that it may hold anyone: %+v", files)
	}
	s.Expect(0, "verify", "--receipt", receipt)
}
