"""The page's heading for each table, and its definitions of the tables' columns."""

from benchmark.report.tables.table import Table

TITLES_BY_KIND = {
    "best-epoch": "Selecting the epoch on the test fold",
    "channels": "Mono and stereo",
    "claims": "Verdicts on published accuracies",
    "classes": "The gap by class",
    "comparison": "Published accuracies",
    "effects": "Verdicts on claimed effects",
    "exposure": "The gap by kind of leak",
    "gap": "The gap",
    "leaks": "Leaks",
    "not-comparable": "Our accuracies that are not comparable",
    "not-comparable-effects": "Our effects that are not comparable",
    "pretrained": "Later pre-trained models",
    "results": "Accuracy",
    "reversals": "Reversed rankings",
}
COLUMN_DEFINITIONS = {
    "Macro-F1": "The mean over classes of the harmonic mean of precision and recall.",
    "From the best": "The difference in points from the best method on the same split.",
    "Seeds": "The number of repeats with other random seeds, and the standard deviation of accuracy between them.",
    "Identical": "A training clip has the same audio.",
    "Overlapping": "A training clip holds a segment of the same audio.",
    "Derived": "A training clip is a transformed copy, such as at another speed or pitch.",
    "Same recording": "A training clip is cut from the same recording.",
    "Suspected same recording": "The audio suggests that a training clip is from the same recording.",
    "Leaked": "The test clips with a leak of any kind, suspected ones aside.",
}


def get_table_title(table: Table) -> str:
    """Return the heading of `table`, by the longest kind with which its name begins."""
    kinds = [kind for kind in TITLES_BY_KIND if table.name.startswith(kind)]
    return TITLES_BY_KIND[max(kinds, key=len)]
