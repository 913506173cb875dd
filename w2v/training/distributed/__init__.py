"""All that only --mpi needs."""
