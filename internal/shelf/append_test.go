package shelf

import (
	"bytes"
	"testing"

	"github.com/synch4go/synch/internal/testkit"
)

func TestAppendFileIsEncryptedAndReadsAtAnyOffset(t *testing.T) {
	f, err := NewAppendFile(t.TempDir())
	testkit.Must(t, err)
	defer f.Close()
	content := bytes.Repeat([]byte("confidential 0123456789"), 5)
	testkit.Must(t, f.Append(content[:21]))
	testkit.Must(t, f.Append(content[21:]))
	for offset := range content {
		actual := make([]byte, len(content)-offset)
		_, err := f.ReadAt(actual, int64(offset))
		testkit.Must(t, err)
		testkit.Equal(t, "the decrypted text", string(actual), string(content[offset:]))
	}
	stored := make([]byte, len(content))
	_, err = f.shelf.file.ReadAt(stored, 0)
	testkit.Must(t, err)
	testkit.Equal(t, "plaintext is on disk", bytes.Contains(stored, []byte("confidential")), false)
}
