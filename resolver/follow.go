package resolver

import (
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Memory has what a receiver has applied of a stream's tables, by the sender's names. A table
// follows only what has changed since, so what the receiver has made different stays so.
type Memory map[string]*Applied

// Applied is one table's part of a [Memory].
type Applied struct {
	// Sent is the sender's last definition. Whatever the table here has yet to follow is still in it.
	Sent   *schema.Table `json:"sent"`
	Target schema.Name   `json:"target"`
	// Created says that an import made the table.
	Created bool `json:"created,omitempty"`
	// Told lists the changes that were not followed, and have been reported.
	Told []string `json:"told,omitempty"`
	// Unfilled says that the import which created the table was killed before its rows were committed.
	Unfilled bool `json:"unfilled,omitempty"`
}

func (m Memory) clone() Memory {
	c := make(Memory, len(m))
	for name, known := range m {
		c[name] = &Applied{known.Sent.Clone(), known.Target, known.Created, known.Told, known.Unfilled}
	}
	return c
}

// obstacle is a change at the sender that can stop its rows, and that is followed only when the operator allows it.
type obstacle struct {
	table, column, detail string
	// shows has the starts of the codes of the faults that it causes. Without any, it stops every bundle.
	shows []report.Code
}

// Blocked returns a fault for each obstacle that stops every bundle, or that is the cause of one of the faults.
func (p *Plan) Blocked(sender string, faults report.Faults) (blocked report.Faults) {
	for _, o := range p.obstacles {
		caused := func(f *report.Fault) bool {
			return f.Table == o.table && (o.column == "" || f.Column == "" || f.Column == o.column) &&
				slices.ContainsFunc(o.shows, func(start report.Code) bool { return strings.HasPrefix(string(f.Code), string(start)) })
		}
		if o.shows == nil || slices.ContainsFunc(faults, caused) {
			blocked.Add(report.New(report.NeedsChange, "table", o.table, "sender", sender, "detail", o.detail))
		}
	}
	return blocked
}

// follower brings one table in line with the changes to the sender's.
type follower struct {
	*planner
	*Mapping
	known *Applied
	// old is the sender's definition as it was last applied, and next what to remember of the present one.
	old, next *schema.Table
	told      []string
}

func (p *planner) mayAlter(m *Mapping) bool {
	return p.Accept.Schema != rules.Fixed && !p.FilledByOthers(p.actual[m.Target].Name)
}

// follow plans the changes to the tables that exist, and what to remember of all.
func (p *planner) follow() {
	var followers []*follower
	for _, m := range p.Tables {
		if known := p.knownOf(m); known == nil {
			p.Memory[m.Source.Name.String()] = &Applied{Sent: m.Source, Target: m.Target.Name, Created: m.Create}
		} else if known.Target = m.Target.Name; p.mayAlter(m) {
			followers = append(followers, &follower{planner: p, Mapping: m, known: known, old: known.Sent, next: m.Source.Clone()})
		}
	}
	// Each step rests on what the earlier ones have done to all tables.
	for _, step := range []func(*follower){(*follower).followForeignKeys, (*follower).followKey, (*follower).followIndexes,
		(*follower).followDrops, (*follower).proposeTypes, (*follower).followColumns, (*follower).remember} {
		for _, f := range followers {
			step(f)
		}
	}
}

// knownOf returns what was last applied to a mapping's table, or nil.
func (p *planner) knownOf(m *Mapping) *Applied {
	known := p.Memory[m.Source.Name.String()]
	if known == nil || m.Create || known.Target != m.Target.Name && known.Target != m.Was {
		return nil
	}
	return known
}

func (f *follower) remember() {
	t := f.Target
	if comment := f.Source.Comment; comment != f.old.Comment && comment != t.Comment && (t.Comment == "" || t.Comment == f.old.Comment) {
		f.alter(t).Comment = &comment
	}
	f.known.Sent, f.known.Told, f.previous = f.next, f.told, f.old
}

// alter returns a table's alteration, which has the names of before any rename.
func (p *planner) alter(t *schema.Table) *sqlgen.Alteration {
	for _, a := range p.Alterations {
		if a.Table == p.actual[t] {
			return a
		}
	}
	p.Alterations = append(p.Alterations, &sqlgen.Alteration{Table: p.actual[t]})
	return p.alter(t)
}

func (p *planner) actualNames(t *schema.Table, names ...string) []string {
	return sqlgen.Map(names, func(name string) string { return p.actual[t].Columns[t.Position(name)].Name })
}

// here returns the target's names for some of the sender's columns, or nil if it lacks one.
func (f *follower) here(names ...string) []string {
	all := schema.Names(slices.Concat(f.Target.Columns, f.Add))
	spelled := make([]string, len(names))
	for i, name := range names {
		place, _ := match(name, all)
		if place < 0 {
			return nil
		}
		spelled[i] = all[place]
	}
	return spelled
}

func (p *planner) followed(table schema.Name, detail string) {
	p.Notes.Append(report.New(report.Followed, "table", table.String(), "sender", p.Sender, "detail", detail))
}

// leave reports, once, a change that is not followed.
func (f *follower) leave(detail string) {
	if f.told = append(f.told, detail); !slices.Contains(f.known.Told, detail) {
		f.Notes.Append(report.New(report.NotFollowed, "table", f.Target.Name.String(), "sender", f.Sender, "detail", detail))
	}
}

// allowed reports whether an obstacle is to be taken away.
func (f *follower) allowed(o obstacle) bool {
	if o.table = f.Target.Name.String(); f.AllowChange {
		f.followed(f.Target.Name, o.detail)
	} else {
		f.obstacles = append(f.obstacles, o)
		f.leave(o.detail)
	}
	return f.AllowChange
}

func listed(names []string) string { return "(" + strings.Join(names, ", ") + ")" }

func sameSet(a, b []string) bool { return len(a) == len(b) && schema.Subset(a, b) }
