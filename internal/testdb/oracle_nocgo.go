//go:build !cgo

package testdb

// Without cgo there is no driver, and Oracle's tests fail to connect.
var oracleOptions []any
