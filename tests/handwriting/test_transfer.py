"""`train_head`: new symbols from a few examples."""

import numpy as np
import pytest

import mnistlib as ml
from mnistlib.data.synthetic.curves import sample_form_strokes
from mnistlib.data.synthetic.forms import load_outlier_forms
from mnistlib.handwriting.transfer import RIDGE_PENALTY, fit_ridge_regression

NET = ml.pretrained()
LETTERS = list("ACEFHKLMNPQRTUVWXY")


def generate_letters(count_per_class, seed):
    rng, labels = np.random.default_rng(seed), np.tile(np.arange(len(LETTERS)), count_per_class)
    drawings = [
        sample_form_strokes(load_outlier_forms("letters")[LETTERS[label]][0], rng, 0.5, 1, 0)
        for label in labels
    ]
    return ml.Dataset([ml.from_strokes(strokes) for strokes in drawings], labels, class_names=LETTERS)


def test_three_examples_per_class_generalise_and_survive_saving(tmp_path):
    parameters, test = NET.parameters.copy(), generate_letters(10, seed=1)
    net = ml.train_head(NET, generate_letters(3, seed=0))
    assert net.accuracy(test) >= 0.95
    np.testing.assert_array_equal(NET.parameters, parameters)
    net.save(tmp_path / "letters.npz")
    loaded = ml.load_network(tmp_path / "letters.npz")
    assert loaded.class_names == LETTERS
    np.testing.assert_array_equal(loaded.predict_proba(test), net.predict_proba(test))
    assert loaded.origins and not loaded.is_trained_on_mnist


@pytest.mark.parametrize("example_count", [1, 2])
def test_a_class_without_examples_is_never_predicted(example_count):
    letters = generate_letters(1, seed=0)
    probabilities = ml.train_head(NET, letters[:example_count]).predict_proba(letters)
    assert probabilities.shape == (len(LETTERS), len(LETTERS))
    assert probabilities[:, example_count:].max() < 1e-6
    assert probabilities[:example_count].argmax(axis=1).tolist() == list(range(example_count))


def test_a_network_without_convolutions_uses_the_pixels():
    letters = generate_letters(3, seed=0)
    assert ml.train_head(ml.pretrained("decay"), letters).accuracy(letters) == 1


def test_features_with_several_axes_are_flattened():
    net = ml.Network([ml.Conv2D(1, 4, 4, 4), ml.Dense(4, 2), ml.Flatten()], (28, 28, 1))
    letters = generate_letters(1, seed=0)
    assert ml.train_head(net, letters).accuracy(letters) == 1


def test_inverted_images_are_refused_unless_the_check_is_skipped():
    letters = generate_letters(1, seed=0)
    inverted = ml.Dataset(255 - letters.images, letters.labels)
    with pytest.raises(ValueError, match="examples: .*opposite polarity"):
        ml.train_head(NET, inverted)
    assert ml.train_head(NET, inverted, check_input=False).accuracy(inverted) == 1


def test_ten_new_classes_are_not_mnist():
    letters = generate_letters(1, seed=0)[:10]
    assert not ml.train_head(NET, ml.Dataset(letters.images, letters.labels)).is_trained_on_mnist


def test_sample_weights_resolve_conflicting_labels():
    images = generate_letters(1, seed=0).images[[0, 0, 1]]
    for weights, expected in [([5, 1, 1], 0), ([1, 5, 1], 1)]:
        assert ml.train_head(NET, ml.Dataset(images, [0, 1, 2], weights)).predict(images[0]) == [expected]


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_ridge_regression_zeroes_the_gradient(shape):
    rng = np.random.default_rng(0)
    features, targets = rng.normal(size=shape), rng.normal(size=(shape[0], 3))
    weights, biases = fit_ridge_regression(features, targets, np.ones(shape[0]))
    residuals = features @ weights + biases - targets
    penalty = RIDGE_PENALTY * features.var(axis=0).sum()
    np.testing.assert_allclose(features.T @ residuals + penalty * weights, 0, atol=1e-5)
    np.testing.assert_allclose(residuals.sum(axis=0), 0, atol=1e-9)


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        (np.zeros((2, 28, 28)), "must be a non-empty Dataset"),
        (ml.Dataset(np.zeros((2, 28, 28))), "no labels"),
        (ml.Dataset(np.zeros((2, 28, 28)), [0, 0]), "one class"),
        (ml.Dataset(np.zeros((2, 28, 28)), [0, 1], weights=[0, 0]), "weight 0"),
        (ml.Dataset(np.zeros((2, 8, 8)), [0, 1]), "28x28"),
    ],
)
def test_invalid_examples_are_rejected(examples, message):
    with pytest.raises(ValueError, match=message):
        ml.train_head(NET, examples)
