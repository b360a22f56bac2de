package mongo

import (
	"context"
	"errors"
	"slices"
	"strings"

	driver "go.mongodb.org/mongo-driver/v2/mongo"
	wire "go.mongodb.org/mongo-driver/v2/x/mongo/driver"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/auth"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"

	"github.com/synch4go/synch/report"
)

// The server's error codes.
var (
	deniedCodes = []int{13, 18} // Unauthorized, AuthenticationFailed
	// QueryPlanKilled is not among these: it says that the collection was dropped or renamed.
	passingCodes = []int{
		43, 237, // CursorNotFound, CursorKilled
		6, 7, 89, 9001, // a router has lost a shard
		91, 11600, // the server is shutting down
		189, 10107, 11602, 13435, 13436, // the replica set has another primary
	}
)

func hasCode(err error, codes []int) bool {
	answer, ok := errors.AsType[driver.ServerError](err)
	return ok && slices.ContainsFunc(codes, answer.HasErrorCode)
}

func isUnreachable(err error) bool {
	_, noServer := errors.AsType[topology.ServerSelectionError](err)
	var poolCleared wire.RetryablePoolError
	return noServer || errors.As(err, &poolCleared) || driver.IsNetworkError(err) || driver.IsTimeout(err)
}

// mayPass reports whether a new cursor may get further.
func mayPass(err error) bool { return isUnreachable(err) || hasCode(err, passingCodes) }

// explain turns an error of the driver into a fault.
func (r *reader) explain(err error) error {
	if _, explained := errors.AsType[*report.Fault](err); explained || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	code, detail := report.MongoFailed, err.Error()
	if _, refused := errors.AsType[*auth.Error](err); refused && !isUnreachable(err) || hasCode(err, deniedCodes) {
		code = report.MongoDenied
	} else if isUnreachable(err) {
		code = report.MongoUnreachable
	}
	// Its own text is a dump of the whole topology.
	if selection, ok := errors.AsType[topology.ServerSelectionError](err); ok {
		detail = "no suitable server answered in time"
		for _, server := range selection.Desc.Servers {
			if server.LastError != nil {
				detail = server.LastError.Error()
			}
		}
	}
	return report.New(code, "setting", r.section, "collection", r.collection.Name(), "detail", strings.TrimSuffix(detail, "."))
}
