"""Measures this machine's training speed.

The probe trains convolutional layers, because the fraction of the matrix-product rate that torch reaches in training
varies between machines.
"""

from time import perf_counter

import numpy as np
import torch
from torch import nn

from benchmark.methods.device import select_device
from benchmark.runner.estimate import HardwareSpeed

PROBE_SECONDS = 1
MIN_STEP_COUNT = 3
REFERENCE_BATCH_SIZE = 16
REFERENCE_STEP_SECONDS = 0.023
GPU_BATCH_SIZE = 512


def measure_hardware_speed(device: str | None) -> HardwareSpeed:
    """Measure the CPU, and the GPU if `device` is one. `None` selects the default device.

    A plan may be meant for another machine, so a GPU that this one lacks gives the CPU's speed, under the CPU's name.
    """
    device = select_device(device if torch.cuda.is_available() else "cpu")
    cpu_time_factor = measure_time_factor("cpu", REFERENCE_BATCH_SIZE)
    if device == "cpu":
        return HardwareSpeed(name="this machine's CPU", cpu_time_factor=cpu_time_factor)
    return HardwareSpeed(
        name=f"one {torch.cuda.get_device_name(device)}",
        cpu_time_factor=cpu_time_factor,
        gpu_time_factor=measure_time_factor(device, GPU_BATCH_SIZE),
    )


def measure_time_factor(device: str, batch_size: int) -> float:
    """Return the median training time per example on `device`, relative to the CPU for which a `Cost` is declared."""
    with torch.random.fork_rng([]):
        network = nn.Sequential(
            nn.Conv2d(128, 64, 1), nn.BatchNorm2d(64), nn.ReLU(), nn.Conv2d(64, 128, 3), nn.BatchNorm2d(128)
        ).to(device)
        batch = torch.rand(batch_size, 128, 20, 20).to(device, memory_format=torch.channels_last)
    end_times: list[float] = []
    while len(end_times) < MIN_STEP_COUNT or end_times[-1] - end_times[0] < PROBE_SECONDS:
        with torch.enable_grad():
            network(batch).square().sum().backward()
        torch.get_device_module(device).synchronize(device)
        end_times.append(perf_counter())
    return float(np.median(np.diff(end_times))) / batch_size / (REFERENCE_STEP_SECONDS / REFERENCE_BATCH_SIZE)
