package tables

import "errors"

// ErrNoDatabase ends the error for a table that can't be made since its database is missing.
var ErrNoDatabase = errors.New("create the database first")
