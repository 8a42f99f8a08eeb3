// Package certs loads the files of a TLS client.
package certs

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
)

// Load adds to config the PEM files that are named. The key may be in the certificate's file.
func Load(config *tls.Config, authority, certificate, key string) error {
	if authority != "" {
		pem, err := os.ReadFile(authority)
		if err != nil {
			return fmt.Errorf("cannot read the certificate authority: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s holds no certificate in PEM form", authority)
		}
	}
	if certificate != "" || key != "" {
		pair, err := tls.LoadX509KeyPair(cmp.Or(certificate, key), cmp.Or(key, certificate))
		if err != nil {
			return fmt.Errorf("cannot load the client certificate %s: %w", certificate, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return nil
}
