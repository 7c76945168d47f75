"""The training loop, through `fit` and `train_steps`."""

import pickle

import numpy as np
import pytest

import mnistlib as ml

SIZES = [784, 128, 64, 10]


def test_five_epochs_reach_97(mnist):
    net = ml.mlp(SIZES, seed=0)
    history = ml.fit(net, mnist[0], epochs=5, batch_size=32, optimizer=ml.SGD(0.1), seed=0)
    assert net.accuracy(mnist[1]) >= 0.97
    assert (len(history.epochs), len(history.losses)) == (5, 5 * 1875)
    assert net.parameters.dtype == net.predict_proba(mnist[1][:2]).dtype == np.float32


def test_each_epoch_sees_every_example_once_in_batches_of_nearly_equal_size():
    data = ml.Dataset(np.zeros((10, 2, 2), np.uint8), range(10))
    steps = list(ml.train_steps(ml.mlp([4, 10]), data, epochs=2, batch_size=4))
    assert [len(step.labels) for step in steps] == [3, 3, 4] * 2
    first, second = np.concatenate([step.labels for step in steps]).reshape(2, 10).tolist()
    assert sorted(first) == sorted(second) == list(range(10)) and first != second


@pytest.mark.parametrize(
    ("create_network", "optimizer"),
    [
        (lambda seed: ml.mlp(SIZES, seed), ml.SGD(0.1)),
        (lambda seed: ml.mlp(SIZES, seed), ml.Adam(0.003)),
        (lambda seed: ml.convnet([ml.Stage(4, 6, 3)], 32, batch_norm=True, seed=seed), ml.Muon(0.01)),
    ],
    ids=["SGD", "Adam", "Muon and BatchNorm"],
)
def test_accuracy_does_not_depend_on_the_remainder(mnist, create_network, optimizer):
    def measure_accuracy(example_count, seed):
        net = create_network(seed)
        ml.fit(net, mnist[0][:example_count], epochs=2, optimizer=optimizer, seed=seed)
        return net.accuracy(mnist[1][:2000])

    # A step on one leftover example costs SGD tens of points. For one seed, the runs differ by about one.
    exact, with_remainder = ([measure_accuracy(count, seed) for seed in range(3)] for count in (3200, 3201))
    assert np.max(np.subtract(exact, with_remainder)) < 0.08


def compute_squared_error(outputs, targets, scale=1.0):
    loss, gradient = ml.mean_squared_error(outputs, targets)
    return scale * loss, scale * gradient


def test_sample_weights_apply_to_a_loss_that_does_not_take_them():
    rng = np.random.default_rng(0)
    data = ml.ArrayDataset(rng.normal(size=(12, 3)), rng.normal(size=(12, 2)), rng.integers(4, size=12))
    actual, expected = ml.mlp([3, 2]), ml.mlp([3, 2])
    actual_history = ml.fit(actual, data, 2, 6, loss=compute_squared_error)
    assert actual_history.losses == pytest.approx(
        ml.fit(expected, data, 2, 6, loss=ml.mean_squared_error).losses
    )
    np.testing.assert_allclose(actual.parameters, expected.parameters, atol=1e-6)


def test_training_refuses_dim_images_of_an_unstated_scale(mnist):
    images, labels = mnist[0].images[:100] // 16, mnist[0].labels[:100]
    for pixels in (images, images / 255):
        with pytest.raises(ValueError, match="brightest pixel is only 15.*max_value"):
            ml.RECIPES["decay"].run(ml.Dataset(pixels, labels)[:50])
    for max_value in (15, 255):
        assert ml.fit(ml.mlp([784, 10]), ml.Dataset(images, labels, max_value=max_value)).epochs


def test_schedules_and_validation(mnist):
    history = ml.fit(
        ml.mlp([784, 10]), mnist[0][:400], 4, 30, schedule=ml.Decay(0.5, floor=0.2), validation=0.25
    )
    assert [epoch.learning_rate for epoch in history.epochs] == pytest.approx([0.1, 0.05, 0.025, 0.02])
    assert len(history.losses) == 4 * 10 and history.epochs[-1].validation_accuracy > 0.5
    assert [ml.WarmupDecay(0.2)(elapsed, 10) for elapsed in (0, 1, 2, 6, 10)] == pytest.approx(
        [0, 0.5, 1, 0.5, 0]
    )


def test_sample_weights_scale_the_loss():
    net = ml.mlp([4, 2])
    ml.fit(net, ml.Dataset(np.full((2, 2, 2), 255), [0, 1], weights=[1, 3]), 300, 2)
    assert net.predict_proba(np.full((2, 2), 255))[0, 1] == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize("learning_rate", [30, 1e6])
def test_divergence_names_the_learning_rate(mnist, learning_rate):
    with pytest.raises(ml.DivergedError, match=r"step \d+.*learning rate.*too high"):
        ml.fit(ml.mlp(SIZES), mnist[0], optimizer=ml.SGD(learning_rate))


def interrupt_in_second_epoch(elapsed_epochs, epoch_count):
    if elapsed_epochs > 1.5:
        raise KeyboardInterrupt
    return 1


def test_an_interrupt_propagates_with_the_network_and_history(mnist):
    with pytest.raises(KeyboardInterrupt, match="45 steps") as caught:
        ml.RECIPES["decay"].run(mnist[0][:6000], schedule=interrupt_in_second_epoch)
    interrupt = pickle.loads(pickle.dumps(caught.value))  # as a process pool would
    assert isinstance(interrupt, ml.TrainingInterrupted) and interrupt.history.interrupted
    assert (len(interrupt.history.epochs), len(interrupt.history.losses)) == (1, 45)
    assert interrupt.network.accuracy(mnist[1]) > 0.8
    assert "ml.get_interrupted_run()" in str(interrupt)
    assert ml.get_interrupted_run() == (caught.value.network, caught.value.history)


def test_an_interrupt_stops_an_optuna_study_and_fails_the_trial(mnist):
    import optuna

    def objective(trial):
        return ml.fit(ml.mlp([784, 10]), mnist[0][:200], 3, schedule=interrupt_in_second_epoch).losses[-1]

    study = optuna.create_study()
    with pytest.raises(KeyboardInterrupt):
        study.optimize(objective, n_trials=3)
    assert [trial.state.name for trial in study.trials] == ["FAIL"]


def test_continued_training_keeps_the_optimizer_state_and_joins_histories(mnist):
    data, options = mnist[0][:200], {"shuffle": False, "validation": mnist[1][:50]}
    continued, uninterrupted, optimizer = ml.mlp([784, 10]), ml.mlp([784, 10]), ml.Adam()
    joined = ml.fit(continued, data, 2, 32, optimizer, **options) + ml.fit(
        continued, data, 1, 32, optimizer, **options
    )
    assert joined == ml.fit(
        uninterrupted, data, 3, 32, optimizer, **options
    )  # a new network resets the state
    assert np.array_equal(continued.parameters, uninterrupted.parameters)


def test_outliers_are_trained_towards_the_uniform_distribution():
    images, net = 255 * np.eye(4).reshape(4, 2, 2), ml.mlp([4, 3])
    history = ml.fit(
        net, ml.Dataset(images[:3], [0, 1, 2]), 300, 3, ml.SGD(1), outliers=lambda: ml.Dataset(images[3:])
    )
    assert history.epochs[-1].accuracy == 1
    np.testing.assert_allclose(net.predict_proba(images[3]), 1 / 3, atol=0.01)
