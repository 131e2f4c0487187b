"""Method configurations."""

import pickle
from dataclasses import replace

from benchmark.methods.config import build_method_configs


def test_scoped_override_takes_precedence_for_its_method_only():
    configs = build_method_configs(["lmcnet", "mcnet"], "quick", {"lmcnet.epochs": "3", "epochs": "2"})
    assert [config.record.changes for config in configs] == [{"epochs": 3}, {"epochs": 2}]


def test_config_with_a_lambda_cost_function_can_be_pickled():
    (config,) = build_method_configs(["lmcnet"], "quick", {})
    config = replace(config, cost_function=lambda task, train_clip_count: None)
    assert pickle.loads(pickle.dumps(config)).record == config.record
