//go:build cgo

package testdb

import "github.com/godror/godror"

// Only a locator tells an empty LOB from NULL.
var oracleOptions = []any{godror.LobAsReader()}
