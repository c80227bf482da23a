package logs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writeTree writes files under a new folder, and returns it.
func writeTree(t *testing.T, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func readPaths(t *testing.T, options Options, paths ...string) (log *Log, events []Event, err error) {
	if log, err = Open(paths, options); err != nil {
		return nil, nil, err
	}
	defer log.Close()
	err = log.Each(t.Context(), func(e *Event) error { events = append(events, *e); return nil })
	return log, events, err
}

func TestAFolderOfParts(t *testing.T) {
	folder := writeTree(t, map[string]string{
		"_SUCCESS": "", ".part-0.crc": "\x00\x01", "_temporary/0/part-0.csv": "junk", "empty.csv": "", "blank.csv.gz": zipped(""),
		"day=9/action=a%2Fb/part-0.csv":                   "x,reward\n1,1\n2,2\n",
		"day=9/action=c/part-0.csv":                       "x,reward\n",
		"day=10/action=c/part-0.csv.gz":                   zipped("Reward;x\n3,5;3\n"),
		"day=__HIVE_DEFAULT_PARTITION__/action=c/one.csv": "x,reward,action\n4,4,own\n",
	})
	log, events, err := readPaths(t, Options{}, folder)
	want := "[day:9 x:1] a/b[] p=0 r=1\n[day:9 x:2] a/b[] p=0 r=2\n[day:10 x:3] c[] p=0 r=3.5\n[x:4] own[] p=0 r=4\n"
	if err != nil || show(events) != want {
		t.Fatalf("%v\n%s", err, show(events))
	}
	for i, want := range map[int]string{1: "line 3 of day=9/action=a%2Fb/part-0.csv", 2: "line 2 of day=10/action=c/part-0.csv.gz"} {
		if got := log.Place(events[i].Line); got != filepath.FromSlash(want) {
			t.Errorf("event %d is at %s", i, got)
		}
	}
}

func TestFoldersOfNamedFilesCountOnlyIfTheyDiffer(t *testing.T) {
	const text = "action,reward\na,1\n"
	folder := writeTree(t, map[string]string{"run=7/site=1/p.csv": text, "run=7/site=x/p.csv": text})
	paths, _ := filepath.Glob(filepath.Join(folder, "*/*/p.csv"))
	if _, events, err := readPaths(t, Options{}, paths...); err != nil || show(events) != "[site=1:1] a[] p=0 r=1\n[site=x:1] a[] p=0 r=1\n" {
		t.Errorf("%v\n%s", err, show(events))
	}
}

func TestFoldersGiveJSONLinesTheirKeys(t *testing.T) {
	const line = `{"actions":["a","b"],"reward":1}` + "\n"
	folder := writeTree(t, map[string]string{"chosen=1/frozen=false/p.json": line, "chosen=0/frozen=true/p.json": line})
	if _, events, err := readPaths(t, Options{}, folder); err != nil || show(events) != "[] b[] p=0 r=1\n" {
		t.Errorf("%v\n%s", err, show(events))
	}
}

func TestPartsThatDisagreeAreBothNamed(t *testing.T) {
	const first = "x,action,reward\n1,a,1\n"
	for second, want := range map[string]string{
		"action,reward\na,1\n":                    `a.csv has "x", which b.csv lacks`,
		"x,y,action,reward\n1,1,a,1\n":            `b.csv has "y", which a.csv lacks`,
		"x,probability,action,reward\n1,1,a,1\n":  `b.csv has "probability", which a.csv lacks`,
		"x,action,reward\nten,a,1\n":              `"x" holds numbers in a.csv and text in b.csv`,
		`{"actions":["a"],"chosen":0,"reward":1}`: "a.csv is rows of columns, and b.csv is jsonl",
	} {
		t.Chdir(writeTree(t, map[string]string{"a.csv": first, "b.csv": second}))
		if _, _, err := readPaths(t, Options{}, "a.csv", "b.csv"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", second, err)
		}
	}
	folder := writeTree(t, map[string]string{"a.csv": first, "b.csv": "y,x,action,reward\n0,1,a,1\n"})
	if _, events, err := readPaths(t, Options{Ignore: []string{"y"}}, folder); err != nil || len(events) != 2 {
		t.Errorf("an ignored column gave %v", err)
	}
	for want, paths := range map[string][]string{
		`no row has a feature named "z"`: {folder},
		"twice":                          {folder, filepath.Join(folder, "b.csv")},
		"no files":                       {t.TempDir()},
		"Delta":                          {writeTree(t, map[string]string{"_delta_log/0.json": "{}", "a.csv": first})},
	} {
		if _, _, err := readPaths(t, Options{Ignore: []string{"y", "z"}}, paths...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
