"""Sizes past which input is refused, and the defaults that several layers share."""

MAX_RESIDUES = 100_000
MAX_REPLY_BYTES = 10_000_000
MAX_ANSWER_LENGTH = 40_000
"""A reward reads no more characters than this, which is room for 2,000 GO ids with their confidences."""
MAX_LINE_BYTES = 64_000_000
MAX_JSON_DEPTH = 64
# Sequence tables shrink about fivefold; only a decompression bomb comes near this.
MAX_EXPANSION = 200

DEFAULT_MAX_TOKENS = 2048
DEFAULT_BATCH_SIZE = 8
DEFAULT_IDENTITY = 0.3
MIN_CONFIDENCE = 0.5
"""A label with a lower confidence is not named, though metrics that rank by scores still read it."""
DEFAULT_DEMO_FOLDER = "protassay-demo"
GRADER_FILE = "grader.json"
EVIDENCE_HITS = 100
