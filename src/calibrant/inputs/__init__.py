"""Files and frames in; tallies and the unusable rows out."""
