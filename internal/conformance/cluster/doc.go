// Package cluster tests a site that several processes work for. SYNCH_SOAK=1 makes it large.
package cluster
