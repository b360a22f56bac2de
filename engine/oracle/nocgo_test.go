//go:build !cgo

package oracle

import "github.com/synch4go/synch/report"

const withoutClient = report.WrongBuild
