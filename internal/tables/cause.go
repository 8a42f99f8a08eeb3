package tables

import "errors"

// A Cause is the kind of an error of the target.
type Cause int

const (
	// Transient spoils the transaction, which may be tried again: the connection is lost, say.
	Transient Cause = iota
	// Deadlock is Transient, and due to another transaction.
	Deadlock
	// Fatal would meet every later transaction too: the server is read-only, say.
	Fatal
	// Denied is Fatal for want of a privilege.
	Denied
	// Invalid is a statement that will never work.
	Invalid
	// Locked is a statement that has waited too long for a lock.
	Locked
	// Duplicate is a statement that a unique index has stopped.
	Duplicate
	// Orphaning is a statement that a foreign key has stopped.
	Orphaning
)

// FailsOnlyStatement reports whether the transaction can go on after an error with this cause.
func (c Cause) FailsOnlyStatement() bool { return c == Invalid || c == Locked || c.IsConflict() }

// IsConflict reports whether the statement might go in once other rows have changed.
func (c Cause) IsConflict() bool { return c == Duplicate || c == Orphaning }

type causedError struct {
	error
	cause Cause
}

func (e causedError) Unwrap() error { return e.error }

// WithCause marks an error, unless it is nil.
func WithCause(cause Cause, err error) error {
	if err == nil {
		return nil
	}
	return causedError{err, cause}
}

// CauseOf returns the cause that an error was last marked with, or Transient.
func CauseOf(err error) Cause {
	marked, _ := errors.AsType[causedError](err)
	return marked.cause
}
