"""The comments of a source, read with tokenize and so independently of msfix."""

import io
import tokenize
from collections import Counter


def comments(source):
    """Map each line that has a comment to its text."""
    tokens = tokenize.generate_tokens(io.StringIO(source, newline=None).readline)
    return {token.start[0]: token.string.rstrip() for token in tokens if token.type == tokenize.COMMENT}


def lost_comments(before, after):
    """The comments that a rewrite dropped. Two may have come to share a line."""
    return list(_pieces(before) - _pieces(after))


def _pieces(source):
    return Counter(piece.strip() for text in comments(source).values() for piece in text.split("#")[1:])
