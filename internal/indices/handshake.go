package indices

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
)

// explainHandshake adds the likely cause to the failure of a first request.
// crypto/tls exports no type for an alert that it has received, so the text must tell.
func explainHandshake(scheme string, err error) error {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
	switch {
	case err == nil || Status(err) != 0:
		return err
	case strings.Contains(err.Error(), "protocol version"):
		return fmt.Errorf("%w; the server offers only TLS older than 1.2, so enable TLS 1.2 there, or connect through a proxy that has it", err)
	case strings.Contains(err.Error(), "tls: handshake failure"):
		return fmt.Errorf("%w; the server may want a client certificate (--ssl-cert), or offer only old ciphers or TLS older than 1.2", err)
	case notTLS:
		return fmt.Errorf("%w; the server doesn't speak TLS on this port, so try http://", err)
	case scheme == "http" && (hungUp || strings.Contains(err.Error(), "malformed HTTP")):
		return fmt.Errorf("%w; if the server speaks TLS on this port, use https://", err)
	case hungUp:
		return fmt.Errorf("%w; the server hung up, as one does that speaks plain http:// or only TLS older than 1.2", err)
	}
	return err
}
