// Package certs loads the files of a TLS client.
package certs

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes is many times the size of a system's whole bundle of authorities.
const maxBytes = 4 << 20

// Load adds to config the PEM files that are named. The key may be in the certificate's file.
func Load(config *tls.Config, authority, certificate, key string) error {
	if authority != "" {
		pem, err := read(authority)
		if err != nil {
			return fmt.Errorf("cannot read the certificate authority: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		foundAny := config.RootCAs.AppendCertsFromPEM(pem)
		if !foundAny {
			return fmt.Errorf("%s holds no certificate in PEM form", authority)
		}
	}
	if certificate != "" || key != "" {
		pair, err := loadPair(cmp.Or(certificate, key), cmp.Or(key, certificate))
		if err != nil {
			return fmt.Errorf("cannot load the client certificate %s: %w", certificate, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return nil
}

func loadPair(certificate, key string) (tls.Certificate, error) {
	certificatePEM, err := read(certificate)
	if err != nil {
		return tls.Certificate{}, err
	}
	if key == certificate { // it may be a pipe, which can be read only once
		return tls.X509KeyPair(certificatePEM, certificatePEM)
	}
	keyPEM, err := read(key)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(certificatePEM, keyPEM)
}

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if len(text) > maxBytes {
		return nil, fmt.Errorf("%s is too large: a file of certificates or keys may have %d MiB at most", path, maxBytes>>20)
	}
	return text, err
}
