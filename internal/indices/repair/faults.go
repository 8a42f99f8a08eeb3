package repair

import (
	"errors"
	"net/http"
	"strings"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
)

// shardTroubles are parts of the names of the errors that a busy or moving shard gives.
var shardTroubles = []string{"rejected_execution", "circuit_breaking", "unavailable", "no_shard_available", "node_closed", "node_not_connected", "node_disconnected"}

// shardMayRecover reports whether the error for one document of a request may go away.
func shardMayRecover(err error) bool {
	cause, _ := errors.AsType[*indices.Cause](err)
	for ; cause != nil; cause = cause.CausedBy {
		for _, trouble := range shardTroubles {
			if strings.Contains(cause.Type, trouble) {
				return true
			}
		}
	}
	return false
}

// batchError returns the error for Apply if the fault is the cluster's, and nil if it is one index's or one record's.
func batchError(err error) error {
	switch {
	case indices.Status(err) == http.StatusUnauthorized:
		return applier.Permanent(err)
	case indices.Transient(err):
		return err
	}
	return nil
}

// failChangesOrBatch takes the error of a request that was made for these changes. If the
// fault is the cluster's, it returns the error for Apply. Otherwise it gives them their outcome.
func failChangesOrBatch(changes []*change, err error) error {
	if err := batchError(err); err != nil {
		return err
	}
	for _, c := range changes {
		if shardMayRecover(err) {
			c.retry(err)
		} else {
			c.fail(err)
		}
	}
	return nil
}
