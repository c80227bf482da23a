// Package vowpal installs Vowpal Wabbit from conda-forge, for the benchmarks.
package vowpal

import (
	"flag"
	"path/filepath"

	"github.com/ballast-bandits/ballast/bench/internal/conda"
)

// Version is the release that is installed.
const Version = "9.10.0"

// Flag defines -vw, the folder of the conda environment, by default under cache.
func Flag(cache string) *string {
	return flag.String("vw", filepath.Join(cache, "ballast-bench", "vw"), "Vowpal Wabbit's conda `environment`, which micromamba makes if it is missing")
}

// Install makes the environment if it is missing, and returns its Python.
func Install(environment string) (python string, err error) {
	// The package imports pkg_resources, which later setuptools lack.
	return conda.Install(environment, "vowpalwabbit="+Version, "setuptools<80")
}
