package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/reports/signing"
)

// This file checks the proofs that crumbs hands out: signatures and receipts.

// validity starts each result.
type validity struct {
	Valid bool   `json:"valid"`
	Why   string `json:"why,omitempty"` // it is not
}

func (v validity) verdict() error { return notCompliantIf(!v.Valid) }

func (v validity) write(w io.Writer) { fmt.Fprintf(w, "NOT valid: %s.\n", v.Why) }

type signatureResult struct {
	validity
	Key      ledger.Fingerprint `json:"keyFingerprint"`
	Database ledger.DatabaseID  `json:"database"`
	Head     ledger.Head        `json:"ledgerHead"`

	isPackage bool
}

func (a *app) verifyReport(path, keyPath string) error {
	signed, err := pipeline.ReadSigned(path)
	if err != nil {
		return err
	}
	err = signing.Verify(signed.Message, path, keyPath)
	if errors.Is(err, signing.ErrBadSignature) {
		return a.show(validity{Why: err.Error()})
	} else if err = cmp.Or(err, signed.NoAnchor); err != nil {
		return err
	}
	key, err := signing.LoadPublic(keyPath)
	if err != nil {
		return err
	}
	return a.show(signatureResult{validity{Valid: true}, key.Fingerprint, signed.Anchor.Database, signed.Anchor.Head, signed.Anchor.Package != nil})
}

func (r signatureResult) write(w io.Writer) {
	what := "report"
	if r.isPackage {
		what = "package"
	}
	fmt.Fprintf(w, "The signature is valid: the %s is unchanged since key %s signed it.\n", what, r.Key)
	fmt.Fprintf(w, "It is of database %s, up to ledger entry %d.\n", r.Database, r.Head.Seq)
}

// receiptResult has the erasure's counts as of then, and its progress as of now.
type receiptResult struct {
	validity
	Database ledger.DatabaseID `json:"database"`
	Head     ledger.Head       `json:"ledgerHead"`
	ErasedAt time.Time         `json:"erasedAt"`
	Days     *ledger.Totals    `json:"days,omitempty"`
	*dayCounts
	pipeline.Progress

	employeeChecked bool
}

func (a *app) verifyReceipt(ctx context.Context, text, employee string) error {
	return a.showJob(ctx, func(ctx context.Context, db *pg.DB) (result, error) {
		receipt, progress, err := pipeline.CheckReceipt(ctx, db, text, employee)
		if errors.Is(err, pipeline.ErrUnconfirmed) {
			return validity{Why: err.Error()}, nil
		} else if err != nil {
			return nil, err
		}
		valid := validity{Valid: true}
		if progress.State == retention.ErasureUnfinished {
			valid = validity{Why: "the erasure is unfinished"}
		}
		return &receiptResult{valid, db.ID, receipt.Head, receipt.At, receipt.Totals, dayCountsOf(receipt.Totals), progress, employee != ""}, nil
	})
}

func (r *receiptResult) write(w io.Writer) {
	fmt.Fprintf(w, "The ledger confirms that an erasure was ordered at %s.\n", moment(r.ErasedAt))
	if r.Days != nil {
		fmt.Fprintf(w, "At that time: %s destroyed, %s kept by a hold.\n", counted(r.Days.Destroyed, "day"), grouped(r.Days.Held))
	}
	if r.employeeChecked {
		fmt.Fprintln(w, "It is that employee's.")
	}
	writeErasureState(w, &r.Progress)
}
