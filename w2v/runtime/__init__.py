"""The machine and the process: cores, memory and signals."""
