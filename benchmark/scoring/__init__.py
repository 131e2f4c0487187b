"""Converts tables of predictions from any framework into stored runs."""

from benchmark.scoring.score import ScoreRequest, score_predictions

__all__ = ["ScoreRequest", "score_predictions"]
