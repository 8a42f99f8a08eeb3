package indices

import (
	"context"
	"errors"
	"io"
	"net"
)

// Broken reports whether a request failed on its way, and not for what it asked or was told.
func Broken(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, errTimeout) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.Canceled)
}
