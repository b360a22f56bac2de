// Package postgresql tests what only PostgreSQL has: large objects, money, extensions' types, server encodings, poolers.
package postgresql
