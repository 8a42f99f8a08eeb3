package optionfile

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"fmt"
	"os"
)

// A login file is four unused bytes and a key, and then for each line of text its length and
// the line, padded and encrypted with AES-128 in ECB mode. The key is folded to 16 bytes by XOR.
const (
	loginKeyStart, loginKeyEnd = 4, 24
	loginLengthSize            = 4
)

// ReadLoginFile reads a .mylogin.cnf, as mysql_config_editor writes it.
func ReadLoginFile(path string) ([]Option, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Mode().Perm()&0o177 != 0 { // the mysql client passes over such a file too
		return nil, fmt.Errorf("%s must be for its owner alone to read and write; use chmod 600", path)
	}
	r := &reader{dialect: loginCNF, bytesLeft: maxBytes}
	raw, err := r.contents(path)
	if err != nil || len(raw) == 0 {
		return nil, err
	}
	text, ok := decryptLoginFile(raw)
	if !ok {
		return nil, fmt.Errorf("%s is damaged, or was not written by mysql_config_editor", path)
	}
	return r.parse(path, string(text), 0)
}

func decryptLoginFile(raw []byte) (text []byte, ok bool) {
	if len(raw) < loginKeyEnd {
		return nil, false
	}
	var key [aes.BlockSize]byte
	for i, b := range raw[loginKeyStart:loginKeyEnd] {
		key[i%len(key)] ^= b
	}
	block, _ := aes.NewCipher(key[:]) // it fails only for a key of another size
	for rest := raw[loginKeyEnd:]; len(rest) > 0; {
		if len(rest) < loginLengthSize {
			return nil, false
		}
		length := int64(binary.LittleEndian.Uint32(rest))
		rest = rest[loginLengthSize:]
		if length == 0 || length%aes.BlockSize != 0 || length > int64(len(rest)) {
			return nil, false
		}
		line, ok := decryptLine(block, rest[:length])
		if !ok {
			return nil, false
		}
		text, rest = append(text, line...), rest[length:]
	}
	return text, true
}

// decryptLine works in place. The last byte says how many are padding.
func decryptLine(block cipher.Block, line []byte) ([]byte, bool) {
	for at := 0; at < len(line); at += aes.BlockSize {
		block.Decrypt(line[at:], line[at:])
	}
	padding := int(line[len(line)-1])
	if padding == 0 || padding > aes.BlockSize {
		return nil, false
	}
	return line[:len(line)-padding], true
}
