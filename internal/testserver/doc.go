// Package testserver starts a database server on loopback for a test that crashes it or changes its global settings.
package testserver
