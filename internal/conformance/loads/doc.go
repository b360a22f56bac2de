// Package loads tests what is common to all sources, with files as the source, on every engine.
package loads
