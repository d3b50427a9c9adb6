"""Finding, reading and writing the user's files."""
