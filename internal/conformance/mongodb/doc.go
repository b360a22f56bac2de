// Package mongodb tests loads and feeds from a real MongoDB, into every engine.
package mongodb
