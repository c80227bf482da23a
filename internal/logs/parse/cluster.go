package parse

import "github.com/ballast-bandits/ballast/internal/feature"

// ClusterNamed returns the Cluster of the events that share a name.
func ClusterNamed(name string) uint64 {
	if name == "" {
		return 0
	}
	return feature.Hash(name)
}
