package modelfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// WriteAtomic replaces the file at path with what write produces. After a
// failure or a crash, path holds either its old content or all of the new.
func WriteAtomic(path string, write func(io.Writer) error) error {
	return writeWith(path, ordinary, write)
}

// WritePrivate is WriteAtomic for a file that only its owner may read.
func WritePrivate(path string, write func(io.Writer) error) error {
	return writeWith(path, private, write)
}

// The permissions of a new file, before the umask.
const ordinary, private os.FileMode = 0o666, 0o600

func writeWith(path string, mode os.FileMode, write func(io.Writer) error) error {
	if err := replace(path, mode, write); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// unfinished holds the paths of the files that WriteAtomic is writing.
var unfinished sync.Map

// Abandon removes the files that WriteAtomic has not finished. It is for a
// process that is about to exit.
func Abandon() {
	for name := range unfinished.Range {
		_ = os.Remove(name.(string)) // it may have been finished meanwhile
	}
}

// CheckWritable reports why WriteAtomic would refuse path, if it would.
func CheckWritable(path string) error {
	temporary, err := begin(path, private)
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", path, err)
	}
	defer unfinished.Delete(temporary.Name())
	return errors.Join(temporary.Close(), os.Remove(temporary.Name()))
}

// begin creates the file that is to replace path. It keeps the permissions of
// the old one, unless they would open a private file to everyone.
func begin(path string, mode os.FileMode) (*os.File, error) {
	if old, err := os.Stat(path); err == nil {
		if !old.Mode().IsRegular() {
			return nil, errors.New("it is not a regular file")
		}
		if kept := old.Mode().Perm(); mode != private || kept&0o007 == 0 {
			mode = kept
		}
	}
	temporary, err := os.OpenFile(path+".tmp"+rand.Text()[:8], os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, errors.Unwrap(err) // the temporary name would only confuse
	}
	unfinished.Store(temporary.Name(), nil)
	return temporary, nil
}

func replace(path string, mode os.FileMode, write func(io.Writer) error) error {
	temporary, err := begin(path, mode)
	if err != nil {
		return err
	}
	defer unfinished.Delete(temporary.Name())
	err = errors.Join(write(temporary), temporary.Sync(), temporary.Close())
	if err == nil {
		err = os.Rename(temporary.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary.Name()))
	}
	if runtime.GOOS == "windows" { // it cannot sync a folder
		return nil
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
