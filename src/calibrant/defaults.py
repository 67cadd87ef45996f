"""Defaults that a function, its command and a check share. `--help` loads it, so it is bare."""

MAX_ECE = 0.05
BINS = 10
MIN_BIN_COUNT = 10
MAX_REGRESSION = 0.01
REVIEW_POWER = 0.95
MAX_ERROR_RATE = 0.15
REVIEW_SHARE = 0.1
MIN_RECALL = 0.85
MAX_FALSE_ALARMS = 0.3
MAX_MOVE = 0.1
MIN_MOVE = 0.025
SIGN_OFFS = "calibrant-sign-offs.json"
