"""Runs one measurement in a process of its own: reads a pickled call from stdin, and prints JSON."""

import importlib
import json
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import mnistlib as ml

from .settings import QUICK, Predict, Settings, Train

PEER_MODULES = {
    "PyTorch": "pytorch",
    "JAX": "jax_peer",
    "scikit-learn": "scikit_learn",
    "bare NumPy": "bare_numpy",
}


def run_in_new_process(function: Callable[..., Any], *arguments: Any, threads: int | None = None) -> Any:
    """`function(*arguments)` with no BLAS overrides, pinned to `threads` cores if given."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("OPENBLAS_", "OMP_", "MKL_"))}
    command = [sys.executable, "-m", "benchmarks.worker"]
    if threads:
        environment |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
        command = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:threads])), *command]
    call = pickle.dumps((function, arguments))
    return json.loads(
        subprocess.run(command, input=call, env=environment, check=True, stdout=subprocess.PIPE).stdout
    )


def prepare_mnistlib(data: ml.Dataset, settings: Settings | str) -> Train:
    """Training through the public calls, with default threading. A string names a recipe."""

    def train(seed: int) -> Predict:
        if isinstance(settings, str) or settings == QUICK:
            return ml.RECIPES[settings if isinstance(settings, str) else "quick"].run(data, seed)[0].predict
        net, optimizer = settings.build_network(seed), ml.SGD(settings.learning_rate)
        if settings.optimizer != "SGD":
            optimizer = getattr(ml, settings.optimizer)(
                settings.learning_rate, *settings.betas, settings.weight_decay
            )
        schedule = None if settings.warmup is None else ml.WarmupDecay(settings.warmup)
        options = {"schedule": schedule, "label_smoothing": settings.label_smoothing, "seed": seed}
        ml.fit(net, data, settings.epochs, settings.batch_size, optimizer, **options)
        return net.predict

    return train


def time_training(
    library: str, settings: Settings | str, seed_count: int, use_validation: bool = False
) -> dict[str, float]:
    """The median time and mean accuracy of seeds 0, 1, ..., after a short warm-up run."""
    train, test = ml.load_mnist()
    if use_validation:
        train, test = train.split(10_000)
    module = library != "mnistlib" and importlib.import_module(f"benchmarks.peers.{PEER_MODULES[library]}")
    prepare = module.prepare if module else prepare_mnistlib
    run = prepare(train, settings)
    if isinstance(settings, Settings):
        (prepare(train[:4000], settings) if settings.include_compile_time and module else run)(0)
    seconds, accuracies = [], []
    for seed in range(seed_count):
        start_time = time.perf_counter()
        predict = run(seed)
        seconds.append(time.perf_counter() - start_time)
        accuracies.append(np.mean(predict(test.images) == test.labels))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return {"seconds": np.median(seconds), "accuracy": np.mean(accuracies), "megabytes": megabytes}


def time_inference(library: str, image_count: int) -> dict[str, float]:
    """`pretrained()` from uint8 images to labels."""
    net, test = ml.pretrained(), ml.load_mnist()[1][:image_count]
    predict: Predict = net.predict
    if library == "PyTorch":
        from .peers.pytorch import convert_network, create_predictor

        predict = create_predictor(convert_network(net), net)
    elif library == "ONNX Runtime":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = len(os.sched_getaffinity(0))
        with tempfile.TemporaryDirectory() as directory:
            ml.export_onnx(net, Path(directory) / "net.onnx")
            session = onnxruntime.InferenceSession(Path(directory) / "net.onnx", options)

        def predict(images: np.ndarray) -> np.ndarray:
            batches = np.array_split(images[:, None] / np.float32(255), len(images) // 200 or 1)
            return np.concatenate([session.run(None, {"images": x})[0] for x in batches]).argmax(axis=1)

    seconds = timeit.repeat(lambda: predict(test.images), number=1, repeat=3 if image_count > 1 else 1000)
    return {"seconds": np.median(seconds), "accuracy": np.mean(predict(test.images) == test.labels)}


if __name__ == "__main__":
    requested_function, requested_arguments = pickle.load(sys.stdin.buffer)
    print(json.dumps(requested_function(*requested_arguments)))
