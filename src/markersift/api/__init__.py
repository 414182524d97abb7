"""The Python interface: each command as a function of files or tables, with its options as keywords."""
