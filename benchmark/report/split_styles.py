"""The color and the definition of each kind of split, which the page and the figures share."""

from dataclasses import dataclass

from benchmark.splits import CUSTOM, FILE, GROUPED, INFERRED, NO_OVERLAP, OFFICIAL, RANDOM


@dataclass(frozen=True)
class SplitStyle:
    """How one kind of split is shown. Marker and dashes differ too, so that color is never the only cue."""

    color: str
    dark_mode_color: str
    marker: str
    dash_array: str
    definition: str


# The colors are from the palettes of Okabe and Ito and of Tol, which are safe for color-blind readers.
SPLIT_STYLES = {
    OFFICIAL: SplitStyle("#0072b2", "#56b4e9", "o", "none", "The folds that come with the data set."),
    GROUPED: SplitStyle("#009e73", "#35c79d", "s", "2 2", "Drawn at random, with each recording in one fold."),
    INFERRED: SplitStyle(
        "#aa4499", "#e09bd2", "^", "8 2 2 2", "Like grouped, but the recordings are inferred from the audio."
    ),
    CUSTOM: SplitStyle(
        "#332288", "#a99cf5", "v", "10 2", "A split of a published data set other than its publisher's."
    ),
    FILE: SplitStyle("#999933", "#d4d46a", "P", "4 4", "A split from the user's file."),
    NO_OVERLAP: SplitStyle(
        "#777777", "#bbbbbb", "X", "1 3", "Overlapping clips are in one fold, but their recording may not be."
    ),
    RANDOM: SplitStyle("#d55e00", "#f0913c", "D", "6 2", "Clips are shuffled into folds, whatever their recording."),
}
