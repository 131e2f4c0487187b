"""The parts of LMCNet and TSCNN-DS that the authors' reference outputs do not cover."""

import numpy as np
import torch

from reimplementations.tscnn.fusion import combine_by_dempster


def test_lmcnet_drops_out_only_in_training(build_method):
    network, batch = build_method("lmcnet").network(), torch.randn(2, 85, 41)
    assert [(type(m).__name__, m.p) for m in network.modules() if hasattr(m, "p")] == [
        *[("Dropout2d", 0.5)] * 2,
        ("Dropout", 0.5),
    ]
    assert not torch.equal(network(batch), network(batch))
    assert torch.equal(network.eval()(batch), network(batch))


def test_the_fusion_is_dempsters_rule():
    # They agree by 0.30 + 0.06 + 0.03 = 0.39, and the other 0.61 is conflict.
    fused = combine_by_dempster(np.array([[0.6, 0.3, 0.1], [1, 0, 0]]), np.array([[0.5, 0.2, 0.3], [0, 1, 0]]))
    np.testing.assert_allclose(fused, [[30 / 39, 6 / 39, 3 / 39], [0.5, 0.5, 0]])
