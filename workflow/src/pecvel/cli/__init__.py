"""The `pecvel` command and its subcommands."""
