// Package behaviour holds the statistical tests and the benchmarks of the default
// policy. They use only its public API.
package behaviour
