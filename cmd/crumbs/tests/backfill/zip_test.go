package backfill_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestOneLargeZipIsSpreadOverBatches(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	const members = 12
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for i := range members {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: fmt.Sprintf("%d.json", i), Method: zip.Store})
		check(t, err)
		doc := clitest.Day(employee(i), 2, 20)
		_, err = member.Write(append(doc.AppendExport(nil), bytes.Repeat([]byte(" "), 400_000)...))
		check(t, err)
	}
	check(t, archive.Close())
	name := c.Write("fleet.zip", packed.Bytes())
	want, table := importElsewhere(c, 0, name)
	equal(t, "days", len(table), members)

	c.Expect(0, "migrate")
	queueOnly(c, name)
	equal(t, "several batches", c.SQL(`SELECT (count(*) > 1)::text FROM crumbs.backfill_batches`), []string{"true"})
	equal(t, "summary", start(c, backfill(name)...).summary(0), want)
	equal(t, "table", c.Table(), table)
}
