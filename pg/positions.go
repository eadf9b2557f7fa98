package pg

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"crumbs/model/retention"
)

// Position is how far the feed of a gateway has been imported.
type Position struct {
	// Settings stands for all that decides what a document becomes.
	Settings retention.Token `json:"settings"`
	Since    string          `json:"since"`
	// Rejected are the pages before Since that have rejected rows.
	Rejected []RejectedRows `json:"rejected,omitempty"`
	// Recent are the last pages before Since.
	Recent []RecentRows `json:"recent,omitempty"`
}

// RecentRows says where a page started, and has a short keyed hash of each of its rows.
type RecentRows struct {
	Since string `json:"since"`
	Marks []byte `json:"marks"`
}

// RejectedRows says how to fetch a page again, and which of its rows to read.
type RejectedRows struct {
	Since string            `json:"since"`
	Limit int               `json:"limit"`
	Rows  []retention.Token `json:"rows"`
}

// Position gives the zero value for a feed that was never read.
func (db *DB) Position(ctx context.Context, feed retention.Token) (position Position, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		err := conn.QueryRow(ctx, `SELECT position FROM crumbs.gateway_positions WHERE feed = $1`, [16]byte(feed)).Scan(&position)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		return err
	})
	return position, err
}

// SavePosition comes after the days up to it were committed.
func (db *DB) SavePosition(ctx context.Context, feed retention.Token, position Position) error {
	return db.exec(ctx, `
		INSERT INTO crumbs.gateway_positions (feed, position) VALUES ($1, $2)
		ON CONFLICT (feed) DO UPDATE SET position = excluded.position`, [16]byte(feed), position)
}
