// Package scripts tests the SQL text that feeds carry, on every engine: scripts, views and partitions.
package scripts
