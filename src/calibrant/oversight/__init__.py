"""The release gate: its configuration, its report and its alerts."""
