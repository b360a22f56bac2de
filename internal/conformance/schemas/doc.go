// Package schemas has a model-based test that generates the tables, keys, cascades, triggers and character sets of an exchange.
package schemas
