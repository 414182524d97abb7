"""The commands as functions of a table, and the folder that keeps their work."""
