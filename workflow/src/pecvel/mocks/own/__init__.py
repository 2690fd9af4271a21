"""A user's own simulation, from which mocks are made: a snapshot, or a table of halos."""
