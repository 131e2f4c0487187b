"""Controlling the API's output through the `benchmark` logger."""

import logging
from pathlib import Path

import pytest

from benchmark import api
from benchmark.log import logger


@pytest.fixture(autouse=True)
def restore_logger(monkeypatch):
    monkeypatch.setattr(logger, "handlers", list(logger.handlers))
    level = logger.level
    yield
    logger.setLevel(level)


def test_messages_go_to_standard_error_by_default(table, capfd):
    api.audit(table, pairs="pairs.csv")
    captured = capfd.readouterr()
    assert "pairs.csv" in captured.err
    assert captured.out == ""


@pytest.mark.slow
def test_error_level_silences_the_api(table, capfd):
    logging.getLogger("benchmark").setLevel(logging.ERROR)
    api.verify(table)
    api.audit(table, pairs="pairs.csv")
    api.split(table, "folds.csv")
    assert api.run("memoriser", table, splits="official").failed == []
    api.check("baseline.json", update=True)
    api.report("out")
    assert capfd.readouterr() == ("", "")


def test_replacing_the_handler_redirects_messages(table, capfd, request):
    handler = logging.FileHandler("bench.log", encoding="utf-8")
    request.addfinalizer(handler.close)
    logger.handlers.clear()
    logger.addHandler(handler)
    api.audit(table, pairs="pairs.csv")
    assert "pairs.csv" in Path("bench.log").read_text("utf-8")
    assert capfd.readouterr() == ("", "")
