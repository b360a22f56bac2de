package state

import (
	"context"
	"database/sql"
	"regexp"
	"strconv"
)

// session runs SQL that SQLite and PostgreSQL both take, but for the marks of its parameters.
type session struct {
	on interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		QueryRowContext(context.Context, string, ...any) *sql.Row
		PrepareContext(context.Context, string) (*sql.Stmt, error)
	}
	shared bool
}

var parameter = regexp.MustCompile(`\?\d*`)

func (s session) spell(query string) string {
	if !s.shared {
		return query
	}
	n := 0
	return parameter.ReplaceAllStringFunc(query, func(mark string) string {
		if n++; mark == "?" {
			return "$" + strconv.Itoa(n)
		}
		return "$" + mark[1:]
	})
}

// keep lets a statement end by itself in a cluster. To cancel it would drop the connection, and the locks with it.
func (s session) keep(ctx context.Context) context.Context {
	if s.shared {
		return context.WithoutCancel(ctx)
	}
	return ctx
}

func (s session) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return s.on.ExecContext(s.keep(ctx), s.spell(query), args...)
}

func (s session) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return s.on.QueryContext(s.keep(ctx), s.spell(query), args...)
}

func (s session) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return s.on.QueryRowContext(s.keep(ctx), s.spell(query), args...)
}

func (s session) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	return s.on.PrepareContext(s.keep(ctx), s.spell(query))
}
