package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// WriteCertificates creates dir and writes into it ca.pem, which has signed
// server.pem (for Loopback) and client.pem; other-ca.pem, which has signed
// nothing; and for each NAME.pem a NAME-key.pem.
func WriteCertificates(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	authority, err := certify(dir, "ca", nil)
	if err != nil {
		return err
	}
	_, otherErr := certify(dir, "other-ca", nil)
	_, serverErr := certify(dir, "server", authority)
	_, clientErr := certify(dir, "client", authority)
	return errors.Join(otherErr, serverErr, clientErr)
}

type identity struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// certify makes an authority if there is no signer.
func certify(dir, name string, signer *identity) (*identity, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	made := &identity{key: key, certificate: &x509.Certificate{
		Subject:               pkix.Name{CommonName: "lab " + name},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(24 * time.Hour),
		IPAddresses:           []net.IP{net.ParseIP(Loopback)},
		BasicConstraintsValid: true,
		IsCA:                  signer == nil,
	}}
	if signer == nil {
		signer = made
	}
	certificateDER, err := x509.CreateCertificate(rand.Reader, made.certificate, signer.certificate, key.Public(), signer.key)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return made, errors.Join(
		os.WriteFile(filepath.Join(dir, name+".pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificateDER}), 0o644),
		os.WriteFile(filepath.Join(dir, name+"-key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600),
	)
}
