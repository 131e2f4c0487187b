"""Formatting that log messages, errors and reports share."""

import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

NOISE_DECIMALS = 9
"""Digits beyond these depend on the order of floating-point sums."""


def round_half_up(value: float, decimals: int) -> float:
    """Round `value` to `decimals` decimals, with ties away from zero. Every displayed figure is rounded this way."""
    exact_value = Decimal(f"{value:.{NOISE_DECIMALS}f}")
    return float(exact_value.quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)) + 0.0


def format_percent(value: float, decimals: int = 1) -> str:
    """Format `value`, in percent, with `decimals` decimals and no unit."""
    return f"{round_half_up(value, decimals):.{decimals}f}"


def format_truncated_list(items: Iterable[object], max_count: int = 5) -> str:
    """Join the first `max_count` items with commas, and count the rest: `a, b and 3 more`."""
    names = [str(item) for item in items]
    text = ", ".join(names[:max_count])
    if len(names) > max_count:
        text += f" and {len(names) - max_count:,} more"
    return text


def format_count(count: int, noun: str) -> str:
    """Format `count` with the singular or the regular plural of `noun`: `1 clip`, `1,200 clips`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def format_duration(seconds: float) -> str:
    """Format `seconds` in s, min or h, whichever suits its size. The minimum is `1 s`."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.1f} h"


def escape_control_characters(text: str) -> str:
    """Replace each control character but the newline by its escape sequence, so that none reaches a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], text)
