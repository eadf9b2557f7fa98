package pg_test

import (
	"strings"
	"testing"

	"crumbs/model/ledger"
	"crumbs/pg/pgtest"
)

func TestAnActionThatDoesNotSayWhomItConcernsIsRefused(t *testing.T) {
	db := create(t, pgtest.URL(t))
	if _, err := db.Record(t.Context(), ledger.Event{Kind: ledger.Read}); err == nil || !strings.Contains(err.Error(), "whom it concerns") {
		t.Errorf("got %v", err)
	}
}
