// Package conformance is the one suite that every engine, and every pair of
// engines, must pass. It drives whole sites, and reads both databases through
// their plain drivers.
//
//	scripts/with-servers go test ./internal/conformance
//
// The cases are data. Those for all engines write what differs as {words}; each
// engine's file spells the words, and adds the cases that only it can have.
// SYNCH_SOAK=1 runs the property test on many more cases, from a new seed.
package conformance
