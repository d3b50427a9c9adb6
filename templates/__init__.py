"""The HTML report's templates, and under `support/` the code copied into users' projects."""
