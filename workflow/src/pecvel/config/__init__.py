"""The workflow's tree of settings."""
