package keyring

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"filippo.io/age"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
)

// ScryptCost is age's default, as a power of two. Tests lower it.
var ScryptCost = 18

func (f keyFiles) encrypt(passphrase string) (keyFiles, error) {
	recipient, err := age.NewScryptRecipient(passphrase)
	if err != nil {
		return f, err
	}
	recipient.SetWorkFactor(ScryptCost)
	for _, text := range []*string{&f.identity, &f.signing} {
		var sealed bytes.Buffer
		w, err := age.Encrypt(&sealed, recipient)
		if debug.FreeOSMemory(); err != nil {
			return f, err
		}
		if _, err := io.WriteString(w, *text); err != nil {
			return f, err
		}
		if err := w.Close(); err != nil {
			return f, err
		}
		*text = sealed.String()
	}
	return f, nil
}

func (f keyFiles) decrypt(passphrase string) (keyFiles, error) {
	identity, err := age.NewScryptIdentity(passphrase)
	if err != nil {
		return f, report.New(report.NoPassphrase)
	}
	for i, text := range []*string{&f.identity, &f.signing} {
		if !strings.HasPrefix(*text, bundle.AgeHeader) {
			continue
		}
		name := []string{identityFile, signingFile}[i]
		r, err := age.Decrypt(strings.NewReader(*text), identity)
		debug.FreeOSMemory() // scrypt took 256 MB
		if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
			return f, report.New(report.WrongPassphrase, "path", Folder+"/"+name)
		}
		var plain []byte
		if err == nil {
			plain, err = io.ReadAll(r)
		}
		if err != nil {
			return f, badKeys(errors.New(name + " is damaged"))
		}
		*text = string(plain)
	}
	return f, nil
}

// Passphrase returns what an environment variable holds, or else the first line of the file that
// the same name with _FILE names, or else what ask gives. Ask may be nil.
func Passphrase(variable string, ask func() (string, error)) (string, error) {
	value, path := os.Getenv(variable), os.Getenv(variable+"_FILE")
	switch {
	case value == "" && path != "":
		text, err := media.ReadText(path)
		if err != nil {
			return "", report.New(report.PassphraseFile, "variable", variable+"_FILE", "detail", media.Reason(err))
		}
		line, _, _ := strings.Cut(string(text), "\n")
		return strings.TrimSuffix(line, "\r"), nil
	case value == "" && ask != nil:
		return ask()
	}
	return value, nil
}
