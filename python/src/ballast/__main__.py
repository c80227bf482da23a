"""The command line of the binary in this package."""

import os
import subprocess
import sys

from ._process import BINARY


def main() -> None:
    command = [BINARY, *sys.argv[1:]]
    if sys.platform == "win32":  # its exec does not wait
        sys.exit(subprocess.call(command))
    os.execv(BINARY, command)


if __name__ == "__main__":
    main()
