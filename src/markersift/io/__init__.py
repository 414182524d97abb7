"""Reading the files that researchers have."""
