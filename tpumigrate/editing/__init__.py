"""What a rule edits with, and how its edits become text."""
