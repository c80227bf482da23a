// Package tempfile makes working files that are not left behind.
package tempfile

import (
	"os"
)

// Create makes a file that even a killed process does not leave
// behind, on systems that let an open file be removed.
func Create() (*os.File, error) {
	file, err := os.CreateTemp("", "ballast-*")
	if err == nil {
		_ = os.Remove(file.Name()) // or else removeTemporary does it
	}
	return file, err
}

// Remove closes and removes a file of Create, unless it is nil.
func Remove(file *os.File) error {
	if file == nil {
		return nil
	}
	err := file.Close()
	_ = os.Remove(file.Name()) // it is mostly gone already
	return err
}
