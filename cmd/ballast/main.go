// Command ballast simulates, evaluates, trains and serves contextual bandits.
package main

import (
	"context"
	"os"

	"github.com/ballast-bandits/ballast/internal/cli"
)

func main() {
	os.Exit(cli.Run(cli.WithSignals(context.Background()), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
