package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline"
)

// receiptResult is a confirmation with the erasure's state as of now.
type receiptResult struct {
	confirmation
	pipeline.Progress
	*dayCounts
}

func (a *app) verifyReceipt(ctx context.Context, text, employee string) error {
	return a.withDB(ctx, pg.Open, func(db *pg.DB) error {
		receipt, progress, err := pipeline.CheckReceipt(ctx, db, text, employee)
		if errors.Is(err, pipeline.ErrUnconfirmed) {
			return a.showRefuted(err)
		} else if err != nil {
			return err
		}
		result := receiptResult{confirmation{Valid: true, Database: &db.ID, Head: &receipt.Head, ErasedAt: receipt.At, Days: receipt.Totals}, progress, dayCountsOf(receipt.Totals)}
		var unfinished error
		if progress.State == retention.ErasureUnfinished {
			result.Valid, result.Why, unfinished = false, "the erasure is unfinished", errNotCompliant
		}
		return cmp.Or(unfinished, show(a, result, func(w io.Writer) {
			fmt.Fprintf(w, "The ledger confirms that an erasure was ordered at %s.\n", moment(receipt.At))
			if days := receipt.Totals; days != nil {
				fmt.Fprintf(w, "At that time: %s destroyed, %s kept by a hold.\n", counted(days.Destroyed, "day"), grouped(days.Held))
			}
			if employee != "" {
				fmt.Fprintln(w, "It is that employee's.")
			}
			writeErasureState(w, &progress)
		}))
	})
}
