// Package callbacks tests each hook, and the row rules of synch.toml, on every engine.
package callbacks
