"""`python -m pecvel`."""

from pecvel.cli import main

main()
