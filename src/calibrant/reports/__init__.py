"""Verdicts, the description of a report, and one renderer for each format."""
