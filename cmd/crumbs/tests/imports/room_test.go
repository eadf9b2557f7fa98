package imports_test

import (
	"strconv"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestMergesIntoOneDayReuseTheirRoom(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	c.Expect(0, "migrate")
	_, disconnect := c.Connect() // keeps the server up
	defer disconnect()
	const imports = 16
	var first int
	for i := range imports {
		doc := clitest.Day("E-1", 2, 3000)
		doc.Points = doc.Points[:len(doc.Points)-imports+i]
		c.Import(0, c.WriteJSON("day.json", doc))
		size, err := strconv.Atoi(c.SQL(`SELECT pg_total_relation_size(tableoid)::text FROM crumbs.tracking`)[0])
		if i == 0 {
			first = size
		}
		if err != nil || size > 4*first {
			t.Fatalf("after %d imports the partition has grown from %d bytes to %d (%v)", i+1, first, size, err)
		}
	}
	c.Expect(0, "verify")
}
