package repair

import (
	"errors"
	"net/http"
	"strings"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
)

// transient reports whether a whole request failed for a reason that may go away.
func transient(err error) bool {
	status := indices.Status(err)
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError || indices.Broken(err)
}

// transientCauses are parts of the names of the errors that a busy or moving shard gives.
var transientCauses = []string{"rejected_execution", "circuit_breaking", "unavailable", "no_shard_available", "node_closed", "node_not_connected", "node_disconnected"}

// transientCause is transient for one entry of an answer.
func transientCause(err error) bool {
	cause, _ := errors.AsType[*indices.Cause](err)
	for ; cause != nil; cause = cause.CausedBy {
		for _, part := range transientCauses {
			if strings.Contains(cause.Type, part) {
				return true
			}
		}
	}
	return false
}

// ofCluster returns the error for the batch, if the fault is not that of one index or record.
func ofCluster(err error) error {
	if indices.Status(err) == http.StatusUnauthorized {
		return applier.Permanent(err)
	} else if transient(err) {
		return err
	}
	return nil
}

// blame settles the changes that a failed request was for, or returns the error for the batch.
func blame(changes []*change, err error) error {
	if err := ofCluster(err); err != nil {
		return err
	}
	for _, c := range changes {
		if transientCause(err) {
			c.retry(err)
		} else {
			c.fail(err)
		}
	}
	return nil
}
