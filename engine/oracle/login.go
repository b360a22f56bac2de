package oracle

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
)

// login is what a URL says.
type login struct {
	user, password string
	// target is a connect descriptor, or a name from tnsnames.ora.
	target            string
	libDir, configDir string
	lockSeconds       int
}

var netName = regexp.MustCompile(`^[\w.:$-]+$`)

// parseLogin quotes no part of the URL in its errors: in a malformed one, any part may be the password.
func parseLogin(address engine.Address) (login, error) {
	bad := func(detail string) (login, error) { return login{}, report.New(report.BadURL, "detail", detail) }
	u, err := url.Parse(address.URL)
	if err != nil || u.User.Username() == "" || u.Fragment != "" || !netName.MatchString(u.Hostname()) {
		return bad("")
	}
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return bad("")
	}
	take := func(name string) string {
		defer options.Del(name)
		return options.Get(name)
	}
	folder := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(address.Dir, path)
	}
	l := login{user: u.User.Username(), target: u.Hostname(), libDir: folder(take("lib_dir")), configDir: folder(take("config_dir"))}
	l.password, _ = u.User.Password()
	timeout, err := strconv.ParseUint(cmp.Or(take("connect_timeout"), "15"), 10, 16)
	switch service := strings.TrimPrefix(u.Path, "/"); {
	case err != nil || len(options) > 0:
		return bad("its options can be connect_timeout in seconds, lib_dir and config_dir")
	case service == "" && u.Port() == "":
	case !netName.MatchString(service):
		return bad("it needs a service name after the host")
	default:
		l.target = fmt.Sprintf("(DESCRIPTION=(CONNECT_TIMEOUT=%d)(ADDRESS=(PROTOCOL=TCP)(HOST=%s)(PORT=%s))(CONNECT_DATA=(SERVICE_NAME=%s)))",
			timeout, u.Hostname(), cmp.Or(u.Port(), "1521"), service)
	}
	return l, nil
}
