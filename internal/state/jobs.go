package state

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/synch4go/synch/report"
)

// JobStatus is how far a job has come.
type JobStatus string

// The statuses. A job that was running when its process ended is run again, a limited number of times.
const (
	Queued    JobStatus = "queued"
	Running   JobStatus = "running"
	Succeeded JobStatus = "succeeded"
	Failed    JobStatus = "failed"
	Cancelled JobStatus = "cancelled"
)

// Job is a request for a run, and what has become of it.
type Job struct {
	ID      int64     `json:"id"`
	Request Request   `json:"request"`
	User    string    `json:"user"`
	Created time.Time `json:"created"`
	Status  JobStatus `json:"status"`
	// Attempt counts the times that it was begun. Only the latest may end it.
	Attempt int64 `json:"attempt"`
	// Crashes counts the attempts whose process died, or lost its locks.
	Crashes    int64       `json:"crashes,omitempty"`
	Cancelling bool        `json:"cancelling,omitempty"`
	Progress   Progress    `json:"progress,omitzero"`
	ExitCode   *int        `json:"exit_code,omitempty"`
	Run        *report.Run `json:"run,omitempty"`
}

// Progress is the rows that a run has done of its present task. Total is zero if it is not known.
type Progress struct {
	Task  string `json:"task"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

// Open reports whether the job is yet to end.
func (j *Job) Open() bool { return j.Status == Queued || j.Status == Running }

// AddJob gives a job its id. With a topic, it does so only if no open job has that, and otherwise leaves the id zero.
func (s *Store) AddJob(ctx context.Context, job *Job, topic string) error {
	return s.transact(ctx, func(tx session) error {
		err := tx.QueryRowContext(ctx, "INSERT INTO job (open, topic, info) VALUES (1, NULLIF(?1, ''), '') ON CONFLICT DO NOTHING RETURNING id", topic).Scan(&job.ID)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		return saveJob(ctx, tx, job)
	})
}

func saveJob(ctx context.Context, tx session, job *Job) error {
	if job.Open() {
		_, err := tx.ExecContext(ctx, "UPDATE job SET info = ?2 WHERE id = ?1", job.ID, document(job))
		return err
	}
	const kept = 1000 // the history has the runs of those before
	_, err := tx.ExecContext(ctx, "UPDATE job SET open = 0, topic = NULL, info = ?2 WHERE id = ?1", job.ID, document(job))
	if err == nil {
		_, err = tx.ExecContext(ctx, "DELETE FROM job WHERE open = 0 AND id < ?1", job.ID-kept)
	}
	return err
}

// ChangeJob lets change edit a job while nothing else can, and returns it. It is nil if there is none of that id.
func (s *Store) ChangeJob(ctx context.Context, id int64, change func(*Job)) (job *Job, err error) {
	err = s.transact(ctx, func(tx session) error {
		var info []byte
		err := tx.QueryRowContext(ctx, "UPDATE job SET open = open WHERE id = ?1 RETURNING info", id).Scan(&info)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err == nil {
			err = json.Unmarshal(info, &job)
		}
		if err != nil {
			return err
		}
		change(job)
		return saveJob(ctx, tx, job)
	})
	return job, err
}

// Job returns a job, or nil.
func (s *Store) Job(ctx context.Context, id int64) (*Job, error) {
	found, err := documents[Job](ctx, s, "SELECT info FROM job WHERE id = ?1", id)
	return append(found, nil)[0], err
}

// OpenJobs returns those that are yet to end, oldest first.
func (s *Store) OpenJobs(ctx context.Context) ([]*Job, error) {
	return documents[Job](ctx, s, "SELECT info FROM job WHERE open = 1 ORDER BY id")
}

// Fired returns when each schedule last came due.
func (s *Store) Fired(ctx context.Context) (map[string]time.Time, error) {
	fired := map[string]time.Time{}
	return fired, s.each(ctx, func(row *sql.Rows) error {
		var topic string
		var at int64
		err := row.Scan(&topic, &at)
		fired[topic] = time.Unix(at, 0)
		return err
	}, "SELECT topic, at FROM fired")
}

// NoteFired records that a schedule has been seen to up to a time.
func (s *Store) NoteFired(ctx context.Context, topic string, at time.Time) error {
	_, err := s.db.ExecContext(ctx, "INSERT INTO fired VALUES (?1, ?2) ON CONFLICT (topic) DO UPDATE SET at = ?2", topic, at.Unix())
	return err
}
