"""Dark-matter halos: found in a snapshot, or read from a table."""
