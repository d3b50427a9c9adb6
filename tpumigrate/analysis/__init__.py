"""What the code means: scopes, imports and the project around a file."""
