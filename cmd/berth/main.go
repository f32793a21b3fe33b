// Berth gives cloud servers their networks, ports and addresses, and takes them away again.
package main

import (
	"os"

	"github.com/berth/berth/internal/cli"
)

func main() { os.Exit(cli.Main()) }
