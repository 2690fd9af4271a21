"""The particle-mesh simulation on MPI ranks, and its launch."""
