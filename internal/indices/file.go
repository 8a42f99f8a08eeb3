package indices

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFile is the most bytes that a config file or a query's file may have.
const MaxFile = 8 << 20

// ReadFile reads a text file whole, in the encoding that its byte-order mark names. It refuses one past MaxFile, which may have no end.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxFile+1))
	if len(content) > MaxFile {
		return nil, fmt.Errorf("%s is longer than the limit of %d MiB", path, MaxFile>>20)
	}
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return text, err
}
