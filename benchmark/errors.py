"""The exception for bad input, and the validation that several commands share."""

from collections.abc import Collection
from difflib import get_close_matches

MAX_SEED = 2**32 - 1


class InputError(ValueError):
    """Bad usage or input. The message names the cause and the fix; the command exits with status 2."""


def build_unknown_name_error(kind: str, name: str, known_names: Collection[str]) -> InputError:
    """Build the error for a name that is not in `known_names`.

    Args:
        kind: What `name` should identify, such as "method".
        name: The name that the user gave.
        known_names: The valid names. The message suggests the closest one, or else lists them all.
    """
    closest = get_close_matches(name.lower(), known_names, n=1, cutoff=0.5)
    hint = f"Did you mean '{closest[0]}'?" if closest else f"Choose from: {', '.join(known_names) or 'there are none'}."
    return InputError(f"Unknown {kind} '{name}'. {hint}")


def validate_seed(seed: int) -> None:
    """Raise `InputError` unless `seed` is in the range that NumPy and scikit-learn accept."""
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"A seed must be from 0 to {MAX_SEED}, not {seed}.")
