package state

import (
	"context"
	"database/sql"
	"errors"
)

// sharedTables are those that only a cluster has.
const sharedTables = `
CREATE TABLE IF NOT EXISTS task (id INTEGER PRIMARY KEY, owner TEXT NOT NULL, request BLOB NOT NULL, result BLOB);
`

// AddTasks saves the pieces of a run that other processes may do. The run holds the lock called owner for as long as it wants them.
func (s *Store) AddTasks(ctx context.Context, owner string, requests [][]byte) (ids []int64, err error) {
	ids = make([]int64, len(requests))
	return ids, s.transact(ctx, func(tx session) (err error) {
		for i := 0; i < len(requests) && err == nil; i++ {
			err = tx.QueryRowContext(ctx, "INSERT INTO task (owner, request) VALUES (?, ?) RETURNING id", owner, requests[i]).Scan(&ids[i])
		}
		return err
	})
}

// Task returns a task that has no result yet. Its request is nil if there is none.
func (s *Store) Task(ctx context.Context, id int64) (owner string, request []byte, err error) {
	if err = s.db.QueryRowContext(ctx, "SELECT owner, request FROM task WHERE id = ? AND result IS NULL", id).Scan(&owner, &request); errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return owner, request, s.explain(err)
}

// FinishTask saves a task's result.
func (s *Store) FinishTask(ctx context.Context, id int64, result []byte) error {
	_, err := s.db.ExecContext(ctx, "UPDATE task SET result = ?2 WHERE id = ?1", id, result)
	return s.explain(err)
}

// TakeResults removes an owner's finished tasks, and returns their results.
func (s *Store) TakeResults(ctx context.Context, owner string) (map[int64][]byte, error) {
	results := map[int64][]byte{}
	return results, s.each(ctx, func(row *sql.Rows) error {
		var id int64
		var result []byte
		err := row.Scan(&id, &result)
		results[id] = result
		return err
	}, "DELETE FROM task WHERE owner = ? AND result IS NOT NULL RETURNING id, result", owner)
}

// DropTasks removes the tasks of the owners whose locks nobody holds.
func (s *Store) DropTasks(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, "DELETE FROM task WHERE owner IN (SELECT owner FROM (SELECT DISTINCT owner FROM task) t WHERE pg_try_advisory_xact_lock(hashtextextended(? || ' ' || owner, 0)))", s.link.Schema)
	return s.explain(err)
}
