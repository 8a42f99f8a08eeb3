package awssign

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"sync"

	"github.com/aws/aws-sdk-go-v2/config"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// sharedFiles are the names under which the SDK is to read its two files, once.
//
// It passes over a line that starts with a byte order mark, and so loses the first profile without a word.
// It takes only names, so it gets such a file's text through a pipe, which keeps the secrets off the disk.
type sharedFiles struct {
	config, credentials string

	pipes   []*os.File
	writing sync.WaitGroup
}

func openSharedFiles() (*sharedFiles, error) {
	f := &sharedFiles{
		config:      cmp.Or(os.Getenv("AWS_CONFIG_FILE"), config.DefaultSharedConfigFilename()),
		credentials: cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename()),
	}
	for _, name := range []*string{&f.config, &f.credentials} {
		text, marked := withoutBOM(*name)
		if !marked {
			continue
		}
		r, w, err := os.Pipe()
		if err != nil {
			f.close()
			return nil, fmt.Errorf("%s: %w", *name, err)
		}
		f.pipes = append(f.pipes, r)
		f.writing.Go(func() {
			_, _ = w.Write(text) // it fails only if the SDK has ended without reading
			_ = w.Close()
		})
		*name = fmt.Sprintf("/dev/fd/%d", r.Fd())
	}
	return f, nil
}

// withoutBOM returns the text of a file that starts with a byte order mark. Any other is left to the SDK.
func withoutBOM(name string) (text []byte, marked bool) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return nil, false
	}
	raw, err := os.ReadFile(name)
	if err != nil {
		return nil, false
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return text, err == nil && !bytes.Equal(text, raw)
}

func (f *sharedFiles) close() {
	for _, pipe := range f.pipes {
		_ = pipe.Close() // nothing was written to this end
	}
	f.writing.Wait()
}
