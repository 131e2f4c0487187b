"""Terminal output rounds ties as the report does: 13 of 16 is 81.25 %, and prints as 81.3."""

import logging
from types import SimpleNamespace
from unittest.mock import Mock

import pandas as pd

from benchmark import api
from benchmark.runner.executors.local import JobScheduler


def test_probability_rounds_half_up(bench, monkeypatch):
    monkeypatch.setattr(api, "predict", Mock(return_value=pd.DataFrame({"dog": [13 / 16]}, index=["a.wav"])))
    assert "dog 81.3 %" in bench("predict", "weights", "a.wav").out


def test_fold_accuracy_rounds_half_up(caplog):
    job = Mock(label="fold 1")
    job.store.load_run.return_value = SimpleNamespace(labels=[0] * 16, predictions=[0] * 13 + [1] * 3)
    with caplog.at_level(logging.INFO, logger="benchmark"):
        JobScheduler._log_accuracy(SimpleNamespace(finished_count=1, estimates=[job]), job)
    assert "fold 1: 81.3 %" in caplog.text
