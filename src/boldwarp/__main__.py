import sys

from boldwarp.cli import main

if __name__ == "__main__":
    sys.exit(main())
