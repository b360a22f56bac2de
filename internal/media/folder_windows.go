package media

import (
	"os"

	"golang.org/x/sys/windows"
)

// SyncDir makes a folder's entries durable where the file system has a way to, which no error tells for sure.
func SyncDir(dir string) error {
	if folder, err := os.OpenFile(dir, os.O_WRONLY|windows.O_FILE_FLAG_BACKUP_SEMANTICS, 0); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return nil
}

// MkdirPrivate makes a folder that only this user, administrators and the system can enter, unless it is there.
// Windows ignores modes, and a folder such as C:\synch would hand down access for every user.
func MkdirPrivate(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	// The list is (P)rotected from its parent's, and gives (F)ull (A)ccess that files and folders (I)nherit.
	private, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;" + user.User.Sid.String() + ")")
	if err != nil {
		return err
	}
	list, _, err := private.DACL()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	const change = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	_ = windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, change, nil, nil, list, nil) // FAT has no permissions
	return nil
}
