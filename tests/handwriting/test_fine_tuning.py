import numpy as np
import pytest

import mnistlib as ml
from mnistlib.data.synthetic.forms import load_digit_forms
from mnistlib.data.synthetic.glyphs import build_rotation_matrix, get_form_strokes
from mnistlib.handwriting.fine_tuning import compute_replay_loss, fine_tune


def select_hardest_examples(net, count):
    """The synthetic digits that `net` finds hardest."""
    digits = ml.synthetic_digits(1500, seed=7)
    probabilities = net.predict_proba(digits)[np.arange(len(digits)), digits.labels]
    return digits[np.argsort(probabilities, kind="stable")[:count]]


@pytest.mark.parametrize("recipe", ["best", "decay"])
def test_one_correction_fixes_that_drawing_and_leaves_the_original(mnist, recipe):
    net = ml.pretrained(recipe)
    before, examples = net.parameters.copy(), select_hardest_examples(net, 1)
    taught = ml.teach(net, examples, seed=0)
    assert net.accuracy(examples) == 0 and taught.accuracy(examples) == 1
    assert np.array_equal(net.parameters, before)
    assert np.array_equal(ml.teach(net, examples, seed=0).parameters, taught.parameters)
    assert taught.accuracy(mnist[1]) >= net.accuracy(mnist[1]) - 0.002


@pytest.mark.slow
def test_fifty_corrections_in_a_row_do_not_forget_mnist(mnist):
    net = taught = ml.pretrained()
    examples = select_hardest_examples(net, 50)
    for number in range(50):
        taught = ml.teach(taught, examples[number])
        assert taught.accuracy(examples[number]) == 1
    assert taught.accuracy(mnist[1]) >= net.accuracy(mnist[1]) - 0.002


@pytest.mark.slow
def test_resuming_learns_each_correction_and_retains_the_earlier_ones(mnist):
    net = ml.pretrained()
    examples = select_hardest_examples(net, 12)
    first = run = fine_tune(net, ml.synthetic_digits(100, seed=8), mnist[0])
    first_parameters = first.network.parameters.copy()
    for index in range(len(examples)):
        run = fine_tune(net, examples[index], mnist[0], previous=run)
        assert run.network.accuracy(examples[: index + 1], check_input=False) == 1
    assert run.network.accuracy(mnist[1]) >= net.accuracy(mnist[1]) - 0.002
    assert np.array_equal(first.network.parameters, first_parameters)
    repeats = [fine_tune(net, examples[0], mnist[0], previous=first) for _ in range(2)]
    assert np.array_equal(*(repeat.network.parameters for repeat in repeats))


def test_three_of_each_digit_teach_a_style(mnist):
    # A writer with one form for each digit, who tilts them all far to the left.
    rng, labels = np.random.default_rng(0), np.arange(330) % 10
    forms = [get_form_strokes(digit, next(iter(load_digit_forms()[digit]))) for digit in range(10)]
    transforms = build_rotation_matrix(-0.8) + rng.normal(0, 0.08, (330, 2, 2))
    images = [
        ml.from_strokes([line @ matrix for line in forms[n % 10]]) for n, matrix in enumerate(transforms)
    ]
    writer, net = ml.Dataset(images, labels), ml.pretrained()
    taught = ml.teach(net, writer[:30])
    before, after = (1 - network.accuracy(writer[30:]) for network in (net, taught))
    assert before > 0.05 and after <= before / 2
    assert taught.accuracy(mnist[1]) >= net.accuracy(mnist[1]) - 0.002


def test_other_networks_need_their_own_replay():
    train, test = ml.load_tiny()
    net, _ = ml.RECIPES["tiny"].run(train, epochs=100)
    examples = ml.Dataset(np.eye(5, 3)[None], [4])
    with pytest.raises(ValueError, match="replay="):
        ml.teach(net, examples)
    taught = ml.teach(net, examples, replay=train)
    assert taught.accuracy(examples) == 1 and taught.accuracy(test) >= 0.8


@pytest.mark.parametrize("change", ["transposed images", "shifted labels"])
def test_mnist_is_not_replayed_for_other_28x28_data(mnist, change, tmp_path):
    images, labels = mnist[0].images[:3000], mnist[0].labels[:3000]
    other = ml.Dataset(images.mT, labels) if "images" in change else ml.Dataset(images, (labels + 1) % 10)
    net = ml.mlp([784, 32, 10])
    ml.fit(net, other, epochs=3)
    net.save(tmp_path / "net.npz")
    unrecorded = ml.Network(net.layers, net.input_shape)  # like a version 1 file
    for network in (net, ml.load_network(tmp_path / "net.npz"), unrecorded):
        with pytest.raises(ValueError, match="replay="):
            ml.teach(network, other[:2])
    assert ml.teach(net, other[:2], replay=other).accuracy(other) > net.accuracy(other) - 0.01


def test_mnist_is_replayed_for_a_weak_network_trained_on_a_copy_of_it(mnist):
    net = ml.mlp([784, 32, 10])
    ml.fit(
        net, ml.Dataset(mnist[0].images[500:560] / 255, mnist[0].labels[500:560], origin="mnist"), epochs=20
    )
    assert net.accuracy(mnist[1]) < 0.75
    assert ml.teach(net, mnist[1][:1]).accuracy(mnist[1][:1]) == 1


def test_a_later_fit_is_not_undone(mnist):
    def swap_labels(data):
        return ml.Dataset(data.images, np.array([0, 7, 2, 3, 4, 5, 6, 1, 8, 9])[data.labels])

    net, held_out = ml.pretrained("decay"), swap_labels(mnist[0][50_000:53_000])
    ml.fit(net, swap_labels(mnist[0][:6000]), optimizer=ml.Adam())
    examples = ml.Dataset(held_out.images[held_out.labels == 3][:1], [5])
    taught = ml.teach(net, examples)
    assert net.accuracy(held_out) > 0.9 and taught.accuracy(examples) == 1
    assert taught.accuracy(held_out) > net.accuracy(held_out) - 0.02


@pytest.mark.parametrize("argument", ["mine", "replay"])
def test_inverted_images_are_refused_unless_the_check_is_skipped(mnist, argument):
    net, arguments = ml.pretrained("decay"), {"mine": mnist[0][:2], "replay": mnist[0][:200]}
    arguments[argument] = ml.Dataset(255 - arguments[argument].images, arguments[argument].labels)
    with pytest.raises(ValueError, match=f"{argument}: .*opposite polarity"):
        ml.teach(net, **arguments)
    assert ml.teach(net, **arguments, check_input=False).accuracy(arguments["mine"]) == 1


def test_an_example_of_weight_zero_is_not_learned(mnist):
    labels = (mnist[0].labels[:2] + 1) % 10
    examples = ml.Dataset(mnist[0].images[:2], labels, weights=[1, 0])
    taught = ml.teach(ml.pretrained("decay"), examples, replay=mnist[0][100:2100])
    assert taught.predict(examples).tolist() == [labels[0], mnist[0].labels[1]]


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_nested_network_learns_colour_images(mnist, is_wrapped):
    colours = np.random.default_rng(0).uniform(0.5, 1, (2000, 1, 1, 3))
    data = ml.Dataset(mnist[0].images[:2000, ::2, ::2, None] / 255 * colours, mnist[0].labels[:2000])
    frozen = [ml.Conv2D(3, 4, 3), ml.Residual([ml.ReLU(), ml.Conv2D(4, 4, 1)]), ml.Flatten()]
    layers = [*frozen, ml.Sequential([ml.Dense(576, 32), ml.ReLU()]), ml.Residual([ml.Dense(32, 32)])]
    layers.append(ml.Dense(32, 10))
    net = ml.Network([ml.Sequential(layers)] if is_wrapped else layers, (14, 14, 3))
    ml.fit(net, data, epochs=3, optimizer=ml.Adam(0.003))
    examples = data[net.predict(data) != data.labels][:1]
    taught = ml.teach(net, examples, replay=data)
    assert taught.accuracy(examples) == 1 and taught.accuracy(data) > net.accuracy(data) - 0.02
    pairs = zip(net.get_parameters(), taught.get_parameters(), strict=True)
    assert [np.array_equal(old.value, new.value) for old, new in pairs] == [True] * 4 + [False] * 6
    assert len(taught.origins) == 2 and len(net.origins) == 1

    parities = ml.Dataset(data.images, data.labels % 2)
    symbols = ml.train_head(net, parities[:1000])
    assert len(symbols.get_parameters()) == 6 and symbols.accuracy(parities[1000:]) > 0.8


def test_replay_loss_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(12, 3))
    arguments = ml.one_hot(rng.integers(3, size=12), 3), rng.normal(size=(8, 3)), 0.5
    expected = ml.numerical_gradient(lambda: compute_replay_loss(logits, *arguments)[0], logits)
    np.testing.assert_allclose(compute_replay_loss(logits, *arguments)[1], expected, atol=1e-8)
