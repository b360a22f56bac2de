//go:build !cgo

package oracle

import (
	"context"

	"github.com/synch4go/synch/report"
)

func dialDriver(context.Context, login) (session, error) { return nil, report.New(report.WrongBuild) }
