"""What every subject uses: checks, settings, storage, random streams, compilation and style."""
