"""Runs the rules over a project, and adds the support code and packages that the result needs."""
