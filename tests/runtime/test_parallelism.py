"""Threads and shards change the speed, never the result."""

import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import mnistlib as ml
from mnistlib.runtime.data_parallel import choose_shard_count
from mnistlib.runtime.parallel import create_thread_pool
from mnistlib.widgets.markup import render_activations


class SubtractBatchMean(ml.Layer):
    """A custom layer that couples the examples of a batch."""

    def forward(self, x, training=False):
        return x - x.mean(axis=0)

    def backward(self, d_out):
        return d_out - d_out.mean(axis=0)


STAGES = [ml.Stage(8, 5, pool=True), ml.Stage(8, stride=2, padding=1)]
NETWORKS = {
    "mlp": lambda: ml.mlp([784, 128, 64, 10]),
    "convnet": lambda: ml.convnet(STAGES, 16),
    "batch norm": lambda: ml.convnet(STAGES, 16, batch_norm=True),
    "custom layer": lambda: ml.mlp([784, 128, 10], activation=SubtractBatchMean()),
    "residual": lambda: ml.Network(
        [ml.Dense(784, 128), ml.Residual([ml.Dense(128, 128), ml.Tanh()]), ml.Dense(128, 10)], [784]
    ),
    "residual with batch norm": lambda: ml.Network(
        [ml.Dense(784, 128), ml.Residual([ml.BatchNorm(128)]), ml.Dense(128, 10)], [784]
    ),
    "untrainable first layer": lambda: ml.Network(
        [ml.Flatten(), ml.BatchNorm(784), ml.Dense(784, 200)], (28, 28, 1)
    ),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_a_sharded_step_equals_the_whole_batch_step(mnist, name):
    data = ml.Dataset(mnist[0].images[:401], mnist[0].labels[:401], np.arange(401) / 200)
    actual, expected = (NETWORKS[name]().copy(np.float64) for _ in range(2))
    assert choose_shard_count(actual.body, actual.input_shape, 401) > 1
    history = ml.fit(actual, data, 1, 401, ml.SGD(1.0), shuffle=False)

    logits = expected.forward(expected.to_inputs(data.images), training=True)
    loss, d_logits = ml.cross_entropy(logits, ml.one_hot(data.labels, expected.classes), data.weights)
    expected.backward(d_logits)
    expected.parameters -= expected.gradients
    assert history.losses == [pytest.approx(loss, rel=1e-6)]
    for key, array in actual.get_state_dict().items():
        np.testing.assert_allclose(array, expected.get_state_dict()[key], atol=1e-6, err_msg=key)


def test_ghost_batch_normalisation_averages_the_gradients_of_interleaved_groups(mnist):
    data, net = mnist[0][:24], NETWORKS["batch norm"]().copy(np.float64)
    gradients = []
    for group in (data[0::3], data[1::3], data[2::3]):
        clone = net.copy()
        clone.backward(
            ml.cross_entropy(clone.forward(net.to_inputs(group.images), True), ml.one_hot(group.labels, 10))[
                1
            ]
        )
        gradients.append(clone.gradients)
    expected = net.parameters - np.mean(gradients, axis=0)
    ml.fit(net, data, 1, 24, ml.SGD(1.0), shuffle=False, ghost_batch_size=8)
    np.testing.assert_allclose(net.parameters, expected, atol=1e-9)


def test_a_seed_fixes_the_run_on_any_number_of_threads(mnist):
    def train(seed, threads):
        layers = ml.convnet([ml.Stage(16, 5, pool=True)], 32, batch_norm=True).layers
        net = ml.Network([*layers[:-1], ml.Dropout(0.2), layers[-1]], (28, 28, 1))
        ml.fit(net, mnist[0][:513], 1, 256, ml.Adam(), augment=ml.Augment(), seed=seed, threads=threads)
        return np.concatenate([array.ravel() for array in net.get_state_dict().values()])

    assert np.array_equal(train(0, 1), train(0, 3))
    assert not np.array_equal(train(0, 1), train(1, 1))


def test_a_suspended_run_leaves_the_blas_thread_count_unchanged(mnist):
    def get_thread_counts():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    with threadpool_limits(2):
        before = get_thread_counts()
        if not before:
            pytest.skip("threadpoolctl cannot control this BLAS")
        assert min(before) == 2
        runs = [ml.train_steps(ml.mlp([784, 10]), mnist[1]) for _ in range(2)]
        for run in runs:
            next(run)
            assert get_thread_counts() == before
        ml.fit(ml.mlp([784, 10]), mnist[1][:100])
        assert get_thread_counts() == before


def test_building_predicting_and_rendering_limit_blas_to_one_thread(mnist):
    thread_counts = set()

    class RecordBlasThreads(ml.ReLU):
        def forward(self, z, training=False):
            thread_counts.update(
                pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"
            )
            return super().forward(z, training)

    with threadpool_limits(2):
        net = ml.mlp([784, 8, 10], activation=RecordBlasThreads())
        choose_shard_count(net.body, net.input_shape, 32)
        net.predict(mnist[1][:10])
        next(ml.train_steps(net, mnist[1][:10]))
        render_activations(net, mnist[1].images[0])
    if not thread_counts:
        pytest.skip("threadpoolctl cannot control this BLAS")
    assert thread_counts == {1}


def test_the_pool_runs_items_concurrently_and_keeps_their_order():
    barrier = threading.Barrier(3, timeout=60)

    def square_after_barrier(number):
        barrier.wait()
        return number**2

    with create_thread_pool(3) as parallel_map:
        assert parallel_map(square_after_barrier, range(9)) == [number**2 for number in range(9)]
        assert parallel_map(square_after_barrier, []) == []


@pytest.mark.parametrize("error_type", [ValueError, KeyboardInterrupt])
@pytest.mark.parametrize("fails_in_caller", [True, False])
def test_an_exception_in_any_thread_reaches_the_caller_and_leaves_no_thread(error_type, fails_in_caller):
    caller, barrier, workers = threading.current_thread(), threading.Barrier(2, timeout=60), set()

    def raise_in_one_thread(_):
        workers.add(threading.current_thread())
        barrier.wait()
        if (threading.current_thread() is caller) == fails_in_caller:
            raise error_type("expected")

    with pytest.raises(error_type, match="expected"), create_thread_pool(2) as parallel_map:
        parallel_map(raise_in_one_thread, range(2))
    assert [worker.is_alive() for worker in workers - {caller}] == [False]
