package media

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// maxSums is far more than the lines of the most volumes take.
const maxSums = 16 << 20

// sums has the SHA-256 of files in hex, by their names.
type sums map[string]string

func sumLine(digest []byte, name string) string { return fmt.Sprintf("%x  %s\n", digest, name) }

var sumPattern = regexp.MustCompile(`^([0-9a-fA-F]{64}) [ *](.+)$`)

// parseSums reads the format of sha256sum, and passes over the lines that are damaged.
func parseSums(text string) sums {
	listed := sums{}
	for line := range strings.Lines(text) {
		if match := sumPattern.FindStringSubmatch(strings.TrimRight(line, "\r\n")); match != nil {
			listed[match[2]] = strings.ToLower(match[1])
		}
	}
	return listed
}

// readSums returns what can be read of a file of checksums.
func readSums(path string) sums {
	file := openSpan([]string{path})
	defer file.close()
	text, _ := io.ReadAll(io.NewSectionReader(file, 0, maxSums))
	return parseSums(string(text))
}

// digestOf returns a file's SHA-256, or nil if it cannot be read.
func digestOf(ctx context.Context, path string) []byte {
	file := openSpan([]string{path})
	defer file.close()
	hash, buffer := sha256.New(), make([]byte, 256<<10)
	for at := int64(0); at < file.size; at += int64(len(buffer)) {
		buffer = buffer[:min(int64(len(buffer)), file.size-at)]
		if _, err := file.ReadAt(buffer, at); err != nil || ctx.Err() != nil {
			return nil
		}
		hash.Write(buffer)
	}
	if file.err != nil {
		return nil
	}
	return hash.Sum(nil)
}

func (s sums) match(name string, digest []byte) bool {
	return digest != nil && s[name] == hex.EncodeToString(digest)
}
