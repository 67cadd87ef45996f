"""The confidence audit: from tallies to findings, thresholds and a verdict."""
