"""The diff, the summary and the reports."""
