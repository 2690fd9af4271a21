"""Time a command's library calls in an interpreter that has already made them once.

usage: run_warm.py JSON, a list of [folder, arguments]. The time of the last is printed.
"""

import contextlib
import io
import json
import sys
import time

from pecvel.cli.main import commands

if __name__ == "__main__":
    for folder, arguments in json.loads(sys.argv[1]):
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
            start = time.perf_counter()
            commands.main(arguments, standalone_mode=False)
            seconds = time.perf_counter() - start
    print(seconds)
