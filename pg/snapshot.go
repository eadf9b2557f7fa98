package pg

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
	"crumbs/model/retention"
)

// Snapshot is the ledger and the table as of one moment.
type Snapshot struct {
	Rules  *retention.Rules
	Ledger Ledger
	Table  retention.TableCounts
	Server retention.ServerInfo
}

// Snapshot reads no document. It takes the lock before its transaction starts,
// because a partition that is rewritten changes even under an open snapshot.
func (db *DB) Snapshot(ctx context.Context) (s Snapshot, err error) {
	err = db.withSessionLock(ctx, `SELECT pg_advisory_lock_shared($1)`, rulesLock, func(conn *pgx.Conn) error {
		return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
			if s.Rules, err = db.rules(ctx, tx); err != nil {
				return err
			}
			if s.Ledger, err = readLedger(ctx, tx); err != nil {
				return err
			}
			if s.Table, err = countTable(ctx, tx, s.Rules); err != nil {
				return err
			}
			s.Server, err = db.serverInfo(ctx, tx)
			return err
		})
	})
	return s, err
}

func countTable(ctx context.Context, q querier, rules *retention.Rules) (retention.TableCounts, error) {
	var counts retention.TableCounts
	// The query below counts these rows again, as live or as held.
	err := forEachDue(ctx, q, rules, nil, func(_ RowMeta, state retention.State) {
		if counts.Count(rules, state, 1); state.Expired {
			counts.Held--
		} else {
			counts.Live--
		}
	})
	if err != nil {
		return counts, err
	}
	err = dateSet{}.inRanges(ctx, q, func(tx pgx.Tx, from, below string) error {
		var (
			days, live, points, capped, seal int64
			someIDs                          []string
		)
		// Spare ids, as some may be one person in another letter case.
		return forEach(ctx, tx, `
			SELECT count(*), count(*) FILTER (WHERE expires_at > $3), sum(point_count),
			       count(*) FILTER (WHERE point_count = $4), bit_xor(seal), (array_agg(id))[1:$5]
			FROM crumbs.tracking WHERE id >= $1 AND id < $2 GROUP BY tableoid`,
			[]any{from, below, rules.Now, day.MaxPoints, 2 * retention.MinPeople},
			[]any{&days, &live, &points, &capped, &seal, &someIDs}, func() error {
				counts.Live += live
				counts.Held += days - live
				counts.Points += points
				counts.Capped += capped
				counts.Seal ^= seal
				counts.Dates = append(counts.Dates, dateCounts(rules, days, someIDs))
				return nil
			})
	})
	if err == nil {
		err = countStrays(ctx, q, &counts)
	}
	slices.SortFunc(counts.Dates, func(a, b retention.DateCounts) int { return int(a.Date - b.Date) })
	return counts, err
}

// countStrays makes rows in a foreign partition show in the balance.
func countStrays(ctx context.Context, q querier, counts *retention.TableCounts) error {
	names, err := strayPartitions(ctx, q)
	for i := 0; err == nil && i < len(names); i++ {
		var rows int64
		err = q.QueryRow(ctx, `SELECT count(*) FROM `+names[i]).Scan(&rows)
		counts.Live += rows
	}
	return err
}

func dateCounts(rules *retention.Rules, days int64, someIDs []string) retention.DateCounts {
	counted := retention.DateCounts{Days: days}
	for _, text := range someIDs {
		id, _ := day.ParseID(text)
		counted.Date = id.Date
		if person := rules.Key.Person(id.Employee); !slices.Contains(counted.People, person) {
			counted.People = append(counted.People, person)
		}
	}
	return counted
}

// Backlog counts the days that are Awaiting their purge or Overdue, and no others.
func (db *DB) Backlog(ctx context.Context, rules *retention.Rules) (standing retention.Standing, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		standing, err = backlog(ctx, conn, rules)
		return err
	})
	return standing, err
}

func backlog(ctx context.Context, q querier, rules *retention.Rules) (standing retention.Standing, err error) {
	err = forEachDue(ctx, q, rules, nil, func(_ RowMeta, state retention.State) { standing.Count(rules, state, 1) })
	return standing, err
}

func (db *DB) serverInfo(ctx context.Context, tx pgx.Tx) (retention.ServerInfo, error) {
	serverInfo := retention.ServerInfo{Private: db.Private(), MajorVersion: majorVersion(tx.Conn())}
	err := tx.QueryRow(ctx, `
		SELECT current_setting('archive_mode') <> 'off', current_setting('wal_keep_size') <> '0',
		       current_setting('wal_recycle')::boolean, (SELECT count(*) FROM pg_replication_slots),
		       current_setting('log_statement') IN ('mod', 'all')
		           OR current_setting('log_min_duration_statement') <> '-1'
		           OR current_setting('log_min_duration_sample') <> '-1'
		           OR current_setting('log_transaction_sample_rate')::float > 0`).
		Scan(&serverInfo.ArchivesWAL, &serverInfo.KeepsWAL, &serverInfo.RecyclesWAL, &serverInfo.ReplicationSlots, &serverInfo.LogsStatements)
	return serverInfo, err
}
