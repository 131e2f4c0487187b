"""Recognizes the names of subsets and folds in the names of files and directories."""

import re
from collections.abc import Collection, Sequence
from functools import cache

from benchmark.data.dataset import SUBSET_ALIASES, TEST, TRAIN, VALIDATION

DEVELOPMENT = "dev"
"""Means the validation subset beside a training subset (Kaldi), and the training subset otherwise (FSD50K)."""
SUBSET_WORDS = {
    **SUBSET_ALIASES,
    **{f"{word}set": subset for word, subset in SUBSET_ALIASES.items()},
    **dict.fromkeys(("evaluate", "holdout"), TEST),
    **dict.fromkeys(("dev", "devel", "development"), DEVELOPMENT),
}
GENERIC_WORDS = {
    *("audio", "audios", "wav", "wavs", "sounds", "clips", "files", "data", "dataset", "set", "split", "subset"),
    *("list", "labels", "meta", "metadata", "manifest", "annotations", "of"),
}
"""Words that may surround a subset's name without changing its meaning."""
FOLD_DIRECTORY_PATTERN = re.compile(r"fold[ _-]?\d+", re.IGNORECASE)


@cache
def split_words(name: str) -> tuple[str, ...]:
    """Return the lower-case words of `name`, which are separated by punctuation, digits or camel case."""
    return tuple(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def find_subset_word(name: str) -> str | None:
    """Return the one subset, or `DEVELOPMENT`, that a word of `name` denotes."""
    subsets = {SUBSET_WORDS[word] for word in split_words(name) if word in SUBSET_WORDS}
    return subsets.pop() if len(subsets) == 1 else None


def find_subset_in_path(components: Sequence[str]) -> str | None:
    """Return the subset that the outermost of `components` denotes, if any does. `dev` counts as training."""
    subset = next(filter(None, map(find_subset_word, components)), None)
    return TRAIN if subset == DEVELOPMENT else subset


def get_specific_words(name: str) -> tuple[str, ...]:
    """Return the words of `name` that are neither generic nor a subset's name."""
    return tuple(word for word in split_words(name) if word not in SUBSET_WORDS and word not in GENERIC_WORDS)


def is_plain_subset_name(name: str) -> bool:
    """Return whether `name` denotes a subset and nothing else, as `audio_test` does and `test_tone` does not."""
    return find_subset_word(name) is not None and not get_specific_words(name)


def parse_subset_names(names: Collection[str]) -> dict[str, str] | None:
    """Map sibling names, such as `birds_train` and `birds_eval`, to their subsets.

    Returns:
        The subset of each name, or None unless every name denotes one and they differ in nothing else.
    """
    words = {name: word for name in names if (word := find_subset_word(name))}
    if len(words) < len(set(names)) or len(set(map(get_specific_words, names))) != 1:
        return None
    if len(set(words.values())) == 1 and not all(map(is_plain_subset_name, names)):
        return None
    development_subset = VALIDATION if TRAIN in words.values() else TRAIN
    return {name: development_subset if word == DEVELOPMENT else word for name, word in words.items()}


def parse_split_names(names: Collection[str]) -> dict[str, str] | None:
    """Map the names of sibling directories to subsets or fold numbers, or return None if they are not all such."""
    if all(FOLD_DIRECTORY_PATTERN.fullmatch(name) for name in names):
        return {name: str(int(re.sub(r"\D", "", name))) for name in names}
    return parse_subset_names(names)
