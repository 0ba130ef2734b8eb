import sys

from .cli.options import main

sys.exit(main())
