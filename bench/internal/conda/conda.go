// Package conda installs the benchmarks' peers from conda-forge.
package conda

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// Install makes an environment with the packages if it is missing, and returns its Python.
func Install(environment string, packages ...string) (python string, err error) {
	python = filepath.Join(environment, "bin", "python")
	if _, err := os.Stat(python); !errors.Is(err, fs.ErrNotExist) {
		return python, err
	}
	log.Printf("installing %s in %s", packages[0], environment)
	arguments := append([]string{"create", "-y", "-p", environment, "--override-channels", "-c", "conda-forge"}, packages...)
	cmd := exec.Command("micromamba", arguments...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return python, nil
}
