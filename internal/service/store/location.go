package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
)

var (
	// keywords starts a connection string in libpq's other form.
	keywords = regexp.MustCompile(`^\s*(host|hostaddr|port|dbname|user|password|passfile|service|options|application_name|` +
		`connect_timeout|target_session_attrs|ssl\w+|pool_\w+)\s*=`)
	// foreign is meant for some other driver, and would make a SQLite file of its name.
	foreign = regexp.MustCompile(`(?i)://|password\s*=|^(:memory:$|(jdbc|sqlite3?|postgres|postgresql|pgsql):|(host|server|data source|database|dbname)\s*=)`)

	errLocation = errors.New(`the database must be the path of a SQLite file, a postgres:// URL, or keywords such as "host=db dbname=ballast"`)
)

// Open connects to PostgreSQL by a URL or by keywords, or opens or creates the
// SQLite file at a path or a file: URL, and brings the schema up to date. Its
// errors hold no password.
func Open(ctx context.Context, location string) (*Store, error) {
	isFileURL, isKeywords := strings.HasPrefix(location, "file:"), keywords.MatchString(location)
	if info, err := os.Stat(location); (isFileURL || isKeywords) && err == nil && info.Size() > 0 {
		return nil, errors.New(`a file has the whole of the database's location as its name, and may hold your bandits: ` +
			`put "./" in front to go on using that file, or move it away`)
	}
	switch {
	case isKeywords, strings.HasPrefix(location, "postgres://"), strings.HasPrefix(location, "postgresql://"):
		return openPostgres(ctx, location)
	case isFileURL:
		path, err := pathOfURL(location)
		if err != nil {
			return nil, err
		}
		return openSQLite(ctx, path)
	case location == "", foreign.MatchString(location):
		return nil, errLocation
	}
	return openSQLite(ctx, location)
}

// pathOfURL reads file:relative, file:/absolute and file:///absolute.
func pathOfURL(location string) (string, error) {
	parsed, err := url.Parse(location)
	if err != nil {
		return "", errLocation
	}
	relative, err := url.PathUnescape(parsed.Opaque)
	path := relative + parsed.Path
	switch {
	case parsed.Host != "" && parsed.Host != "localhost":
		return "", errors.New("a file: URL cannot name a host: write file:relative/path or file:///absolute/path")
	case err != nil, path == "", path == ":memory:":
		return "", errLocation
	}
	for option := range strings.FieldsFuncSeq(parsed.RawQuery, func(r rune) bool { return r == '&' }) {
		switch option {
		case "mode=rwc", "cache=private", "cache=shared": // none changes what is stored
		case "mode=rw":
			if _, err := os.Stat(path); err != nil {
				return "", fmt.Errorf("opening the database: %w", err)
			}
		default:
			name, _, _ := strings.Cut(option, "=")
			return "", fmt.Errorf("remove %.40q from the file: URL: Ballast needs a file that it can write, and sets SQLite's options itself", name)
		}
	}
	return path, nil
}
