"""Which way each character runs: the implicit rules of Unicode's bidirectional algorithm.

Embeddings, overrides and isolates are ignored, so a player's name cannot reverse a line.
"""

import re
import unicodedata
from collections.abc import Sequence

# One letter for each class, so that the rules can be patterns. All others are neutral: "o".
LETTERS = {"L": "L", "R": "R", "AL": "A", "EN": "e", "AN": "a", "ES": "+", "ET": "%", "CS": ","}
LETTERS |= {"NSM": "m", "BN": "m"}
OPENERS = {")": "(", "]": "[", "}": "{"}
MAX_BRACKET_DEPTH = 63


def is_right_to_left(text: str) -> bool:
    """Return whether a paragraph runs from right to left, which its first letter decides."""
    letters = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return next(letters, "L") != "L"


def levels(text: str, right_to_left: bool) -> list[int]:
    """Return each character's embedding level. Odd levels run from right to left.

    >>> levels("a אב 12", False)
    [0, 0, 1, 1, 1, 2, 2]
    """
    base = "R" if right_to_left else "L"
    kinds = base + "".join(LETTERS.get(unicodedata.bidirectional(each), "o") for each in text)
    kinds = re.sub("(.)m+", lambda run: run[1] * len(run[0]), kinds)  # W1
    kinds = re.sub("A[^LRA]*", lambda run: run[0].replace("e", "a"), kinds)  # W2
    kinds = re.sub("(?<=e)[+,](?=e)", "e", kinds.replace("A", "R"))  # W3, W4
    kinds = re.sub("(?<=a),(?=a)", "a", kinds)
    kinds = re.sub("[%e]+", lambda run: ("e" if "e" in run[0] else "o") * len(run[0]), kinds)  # W5
    kinds = re.sub("[+,]", "o", kinds)  # W6
    kinds = re.sub("L[^R]*", lambda run: run[0].replace("e", "L"), kinds)  # W7
    sides = _with_brackets(" " + text, re.sub("[ea]", "R", kinds), base) + base  # N0

    def between(run: re.Match[str]) -> str:  # N1, N2
        before = sides[run.start() - 1]
        return (before if before == sides[run.end()] else base) * len(run[0])

    resolved = re.sub("o+", between, sides)[1:-1]
    return [
        2 if kind in "ea" else 1 if side == "R" else 2 * right_to_left
        for kind, side in zip(kinds[1:], resolved, strict=True)
    ]


def _with_brackets(text: str, sides: str, base: str) -> str:
    """Give both brackets of each pair the same direction. This is rule N0."""
    pairs, waiting, result = [], list[int](), list(sides)
    for index, character in enumerate(text):
        if character in OPENERS.values() and len(waiting) < MAX_BRACKET_DEPTH:
            waiting.append(index)
        elif character in OPENERS:
            depth = "".join(text[at] for at in waiting).rfind(OPENERS[character])
            if depth >= 0:
                pairs.append((waiting[depth], index))
                del waiting[depth:]
    for first, last in sorted(pairs):
        if inside := set(result[first:last]) - {"o"}:
            before = next(result[at] for at in range(first - 1, -1, -1) if result[at] != "o")
            result[first] = result[last] = base if base in inside else before
    return "".join(result)


def visual_order(run_levels: Sequence[int]) -> list[int]:
    """Return the indices of runs with these levels, in the order shown from left to right.

    >>> visual_order([0, 1, 2, 2, 1])
    [0, 4, 2, 3, 1]
    """
    order = list(range(len(run_levels)))
    for level in range(max(run_levels, default=0), 0, -1):
        for span in re.finditer("1+", "".join("01"[each >= level] for each in run_levels)):
            order[span.start() : span.end()] = order[span.start() : span.end()][::-1]
    return order
