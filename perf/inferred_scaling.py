"""CPU time and peak memory of the inference of recordings, on a data set and on a synthetic one ten times its size.

    python -m perf.inferred_scaling us8k-3fold

The larger set holds ten copies of the real descriptors. Each copy has other signs on the values of its views, which
keeps the distances within a copy and makes its recordings unrelated to those of the other copies.
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np

from benchmark.matching.recordings import RecordingDescriptor, infer_recordings
from benchmark.matching.recordings.descriptor import CONTEXT_NAMES
from perf.inferred_corpus import Corpus
from perf.inferred_recordings import format_agreement


def measure_descriptors(corpus: Corpus) -> np.ndarray:
    """Compute the descriptors, and print their CPU time without that of decoding."""
    feature = RecordingDescriptor()
    descriptors, cpu_seconds = [], 0.0
    for path in corpus.paths:
        waveform = corpus.decode_clip(path, feature.rate_hz)
        start = time.process_time()
        descriptors.append(feature(waveform))
        cpu_seconds += time.process_time() - start
    print(f"{len(descriptors)} descriptors: {cpu_seconds:.1f} CPU seconds")
    return np.stack(descriptors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("urbansound8k", type=Path)
    corpus = Corpus.from_directory(parser.parse_args().urbansound8k, "urbansound8k")
    descriptors = measure_descriptors(corpus)
    for copy_count in (1, 10):
        signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (copy_count, 1, descriptors.shape[1]))
        signs[..., : len(CONTEXT_NAMES)] = 1
        copies = np.concatenate(signs * descriptors)
        recordings = np.concatenate([corpus.recordings + index * len(descriptors) for index in range(copy_count)])
        for name, labels in (("labelled", np.tile(corpus.labels, copy_count)), ("unlabelled", None)):
            start = time.process_time()
            groups = infer_recordings(copies, labels=labels)
            cpu_seconds = time.process_time() - start
            peak_gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            print(
                f"{len(copies):6} clips  {name:11}{cpu_seconds:5.1f} CPU seconds  peak {peak_gigabytes:.2f} GB  "
                + format_agreement(groups, recordings),
                flush=True,
            )


if __name__ == "__main__":
    main()
