package importer

import (
	"cmp"
	"context"
	"fmt"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/ledger"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// partitions is the work that gives one table the sender's partitions.
type partitions struct {
	table, version string
	statements     []string
	// needed says that the table is new, and can hold no row without them.
	needed bool
}

// planPartitions has new tables created as partitioned, and finds the partitions that are missing.
func (r *run) planPartitions(ctx context.Context) (err error) {
	partitioner, able := r.DB.(engine.Partitioner)
	var local map[schema.Name]schema.Partitioning
	for i, mapping := range r.plan.Tables {
		sent, target := &r.manifest.Tables[i], mapping.Target
		if sent.Partitioning == nil {
			continue
		}
		work := partitions{table: target.Name.String(), version: schema.VersionOf(fmt.Sprint(*sent.Partitioning)), needed: mapping.Create}
		now := cmp.Or(mapping.Was, target.Name)
		what, had := "The partitioning of "+work.table, r.ledger.Marked(ledger.Partitioned, now.String())
		if had == work.version && !mapping.Create && now == target.Name {
			continue
		}
		// For a table that is plain here, that is said when all its rows come, and not with every change.
		if note := r.notCarried(what); note != nil || !able {
			if note != nil && (sent.Whole || had != "") {
				r.note(note)
			}
			continue
		}
		if local == nil {
			if local, err = partitioner.Partitionings(ctx); err != nil {
				return err
			}
		}
		has := local[now]
		if mapping.Create && schema.Subset(sent.Key, target.Key) {
			has.Clause, target.PartitionBy = sent.Partitioning.Clause, sent.Partitioning.Clause
		}
		var possible bool
		work.statements, possible = partitioner.Repartition(target.Name, has, *sent.Partitioning)
		if own := has.Clause != "" && has.Clause != sent.Partitioning.Clause && had == ""; possible && !own {
			r.text.partitions = append(r.text.partitions, work)
		} else if sent.Whole || had != "" {
			r.note(report.New(report.OwnDefinition, "what", what))
		}
	}
	return nil
}

// partitionDDL returns the statements of the planned partitions.
func (r *run) partitionDDL() (statements []string) {
	for _, work := range r.text.partitions {
		statements = append(statements, work.statements...)
	}
	return statements
}

// makePartitions lets a table that exists do without a partition that it refuses: if a row then has no place, that is refused.
func (r *run) makePartitions(ctx context.Context) error {
	for i := range r.text.partitions {
		work := &r.text.partitions[i]
		for _, sql := range work.statements {
			err := r.attempt(ctx, func() error { return engine.ExecAll(ctx, r.DB, sql) })
			if err != nil && work.needed {
				return err
			} else if err != nil {
				work.version = r.ledger.Marked(ledger.Partitioned, work.table)
				r.note(report.New(report.NoPartition, "table", work.table, "statement", engine.Opening(sql), "local", report.FaultsOf(err)[0].Local))
			}
		}
	}
	return nil
}

func (r *run) recordPartitions(ctx context.Context) (err error) {
	for i := 0; i < len(r.text.partitions) && err == nil; i++ {
		err = r.ledger.Mark(ctx, r.manifest, ledger.Partitioned, r.text.partitions[i].table, r.text.partitions[i].version)
	}
	return err
}
