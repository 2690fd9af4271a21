"""`python -m pecvel`."""

from pecvel.cli.main import main

main()
