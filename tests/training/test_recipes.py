"""The named recipes."""

import numpy as np
import pytest

import mnistlib as ml


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("one-pass", 0.865, 0.885),
        pytest.param("decay", 0.978, 1, marks=pytest.mark.slow),
        ("quick", 0.989, 1),
    ],
)
def test_recipes(mnist, name, low, high):
    assert low <= ml.RECIPES[name].run(mnist[0], seed=0)[0].accuracy(mnist[1]) <= high


@pytest.mark.parametrize(("name", "low"), [("one-pass", 0.865), ("decay", 0.978), ("best", 0.996)])
def test_shipped_networks(mnist, name, low):
    assert ml.pretrained(name).accuracy(mnist[1]) >= low


@pytest.mark.parametrize("name", ["one-pass", "decay", "quick", "best"])
@pytest.mark.parametrize("shape", [(5, 3), (8, 8), (20, 33), (12, 10, 3)])
def test_recipes_take_other_sizes_and_classes(name, shape):
    rng = np.random.default_rng(0)
    labels = rng.permutation(600) % 13
    data = ml.Dataset(rng.integers(256, size=(13, *shape))[labels], labels)
    net, history = ml.RECIPES[name].run(data, epochs=4)
    assert net.predict_proba(data).shape == (600, 13)
    assert history.epochs[-1].loss < history.epochs[0].loss


def test_best_adds_synthetic_examples_to_mnist_or_on_request(mnist):
    best, digits = ml.RECIPES["best"], mnist[0][:60]
    _, data, options = best.prepare_run(digits, validation=10)
    assert (
        (len(data), len(options["validation"])) == (50, 10) and options["extra"]() and options["outliers"]()
    )
    similar = ml.Dataset(np.roll(digits.images, 1, axis=2), digits.labels)
    assert "extra" not in best.prepare_run(similar)[2]
    assert "extra" in best.prepare_run(similar, synthetic=True)[2]
    assert "extra" not in best.prepare_run(digits, synthetic=False)[2]
    with pytest.raises(ValueError, match="28x28"):
        best.prepare_run(ml.load_tiny()[0], synthetic=True)


def test_min_steps_applies_unless_epochs_is_given(mnist):
    def get_epochs(**overrides):
        return ml.RECIPES["quick"].prepare_run(mnist[0][:400], **overrides)[2]["epochs"]

    quick = ml.RECIPES["quick"]
    assert get_epochs() == get_epochs(batch_size=quick.options["batch_size"]) > 1
    assert get_epochs(batch_size=100) * 4 >= quick.min_steps and get_epochs(epochs=1) == 1


@pytest.mark.parametrize(
    ("name", "overrides", "is_scaled"),
    [
        ("decay", {"label_smoothing": 0.1}, False),
        ("quick", {}, True),
        ("quick", {"label_smoothing": 0.01}, False),
    ],
)
def test_the_history_describes_the_returned_network(mnist, name, overrides, is_scaled):
    train, validation = mnist[0][:400], mnist[1][:100]
    net, history = ml.RECIPES[name].run(train, epochs=2, validation=validation, **overrides)
    assert ml.evaluate(net, validation) == (
        history.epochs[-1].validation_loss,
        history.epochs[-1].validation_accuracy,
    )
    unscaled, _ = ml.RECIPES[name].run(train, epochs=2, temperature=1, **overrides)
    temperature = ml.RECIPES[name].temperature if is_scaled else 1
    np.testing.assert_allclose(
        net.activations(validation), unscaled.activations(validation) / temperature, atol=1e-4
    )


@pytest.mark.parametrize("order", ["descending", "permuted classes", "repeated runs", "almost sorted"])
def test_one_pass_learns_data_grouped_by_label(mnist, order):
    data, rng = mnist[0][:24_000], np.random.default_rng(0)
    keys = {
        "descending": -data.labels,
        "permuted classes": rng.permutation(10)[data.labels],
        "repeated runs": np.arange(len(data)) // 4000 * 10 + data.labels,
        "almost sorted": data.labels + rng.normal(0, 1, len(data)),
    }[order]
    grouped = data[np.argsort(keys, kind="stable")]
    accuracies = [ml.RECIPES["one-pass"].run(grouped, seed)[0].accuracy(mnist[1]) for seed in range(3)]
    # Over 20 seeds, one run scores 87.6% with a standard deviation of 0.9. Unshuffled, it scores under 60%.
    assert np.median(accuracies) > 0.85


def test_one_pass_keeps_the_order_of_mnist_and_an_explicit_one(mnist):
    one_pass, grouped = ml.RECIPES["one-pass"], mnist[0][np.argsort(mnist[0].labels, kind="stable")]
    assert np.array_equal(one_pass.prepare_run(mnist[0])[1].images, mnist[0].images[:12_000])
    assert np.array_equal(one_pass.prepare_run(grouped, shuffle=False)[1].labels, grouped.labels[:12_000])
