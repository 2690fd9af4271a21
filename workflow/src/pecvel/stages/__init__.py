"""One thin adapter for each rule of the workflow."""
