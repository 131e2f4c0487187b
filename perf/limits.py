"""The arithmetic that a network needs, and the rate at which the hardware can do arithmetic."""

import time

import torch
from torch.utils.flop_counter import FlopCounterMode

from perf.plain_loop import SETUP_BUILDERS


def count_flops_per_clip(method, clip_seconds):
    """Count the operations of the convolutions and matrix products in one clip's forward and backward pass."""
    setup = SETUP_BUILDERS[method](10, clip_seconds)
    clip = torch.tensor(setup.preprocess(torch.rand(1, round(clip_seconds * setup.rate_hz)).numpy(), None))
    with FlopCounterMode(display=False) as counter:
        setup.network(torch.stack([clip, clip])).sum().backward()
    return counter.get_total_flops() / 2


def measure_matmul_flops(device, precision):
    """Measure the best rate of a square matrix product. On a GPU float32 means TF32, as in convolutions."""
    size = 2048 if device == "cpu" else 16384
    operands = [torch.rand(size, size, device=device).to(getattr(torch, precision))]
    if device != "cpu":
        torch.set_float32_matmul_precision("high")
    elif precision == "float32":
        operands.append(operands[0].numpy())
    durations = []
    for operand in operands * 8:
        start_time = time.perf_counter()
        float((operand @ operand)[0, 0])
        durations.append(time.perf_counter() - start_time)
    return 2 * size**3 / min(durations)
