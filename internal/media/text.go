package media

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxTextFile limits the files that people write: the configuration, cards and keys.
const maxTextFile = 16 << 20

// ReadText reads a file that is UTF-8 or says otherwise with a byte order mark.
func ReadText(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxTextFile {
		return nil, fmt.Errorf("it is larger than %d MiB", maxTextFile>>20)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return DecodeText(content)
}

// DecodeText is [ReadText] for a content.
func DecodeText(content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return text, err
}

// Reason says why a file could not be used, without its name.
func Reason(err error) string {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return strings.TrimSuffix(err.Error(), ".")
}

// Exists reports whether anything has a name, be it a broken link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
