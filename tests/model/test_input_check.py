"""A network rejects images that are far outside the ranges of its training data, and no others."""

import json
from functools import partial

import numpy as np
import pytest

import mnistlib as ml
from mnistlib.model.file_format import PRETRAINED_DIRECTORY


def downscale_images(images):
    return images.reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4)).astype(np.uint8)


MISMATCHES = {
    "inverted": (lambda images: 255 - images, "polarity"),
    "half inverted": (lambda images: np.concatenate([images[::2], 255 - images[1::2]]), "polarity"),
    "0 to 16": (lambda images: images // 16, "max_value"),
    "grey background": (lambda images: images // 2 + 60, "background"),
    "in a corner": (
        lambda images: np.pad(downscale_images(images), [(0, 0), (0, 14), (14, 0)]),
        "off centre",
    ),
}
EXPERIMENTS = {
    "shifted": lambda images: np.roll(images, (4, -4), axis=(1, 2)),
    "half size": lambda images: np.pad(downscale_images(images), [(0, 0), (7, 7), (7, 7)]),
    "thin": lambda images: np.min([np.roll(images, (i, j), (1, 2)) for i in (0, 1) for j in (0, 1)], axis=0),
    "blank": np.zeros_like,
    "augmented": lambda images: ml.Augment(rotation=30, shift=4)(images, np.random.default_rng(0)),
    "perturbed": lambda images: (
        images / 255 + np.random.default_rng(0).choice([-0.3, 0.3], images.shape)
    ).clip(0, 1),
    "noise": lambda images: np.random.default_rng(0).random(images.shape),
}


@pytest.fixture
def data(mnist):
    return mnist[1][:200]


@pytest.fixture
def net(tmp_path, data):
    net = ml.mlp([784, 10])
    ml.fit(net, data)
    net.save(tmp_path / "net.npz")
    return ml.load_network(tmp_path / "net.npz")


@pytest.mark.parametrize("name", MISMATCHES)
def test_mismatches_are_rejected(net, data, name):
    transform, message = MISMATCHES[name]
    data = ml.Dataset(transform(data.images), data.labels)
    for network in (net, ml.pretrained("decay")):
        for call in (network.predict, network.predict_proba, network.accuracy):
            with pytest.raises(ValueError, match=f"{message}.*check_input=False"):
                call(data)
    with pytest.raises(ValueError, match=message):
        ml.evaluate(net, data)
    with pytest.raises(ValueError, match=message):
        net.predict(data.images.reshape(-1, 784) / 255)
    assert ml.evaluate(net, data, check_input=False)[1] == pytest.approx(
        net.accuracy(data, check_input=False)
    )


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_experiments_need_no_argument(net, data, name):
    images = EXPERIMENTS[name](data.images)
    for network in (net, ml.pretrained("decay")):
        for batch in (images, images[:8], *images[:20]):
            np.testing.assert_array_equal(network.predict(batch), network.activations(batch).argmax(axis=1))


def test_a_single_image_is_rejected_only_for_polarity_or_range(net, data):
    for name in ("inverted", "0 to 16"):
        transform, message = MISMATCHES[name]
        with pytest.raises(ValueError, match=message):
            net.predict(transform(data.images[0]))
    assert net.predict(MISMATCHES["in a corner"][0](data.images[:1])).shape == (1,)


def test_the_profile_covers_all_training(data):
    net, inverted = ml.mlp([784, 10]), ml.Dataset(255 - data.images, data.labels)
    ml.fit(net, inverted)
    net.predict(inverted)
    with pytest.raises(ValueError, match="polarity"):
        net.predict(data)
    ml.fit(net, inverted, augment=lambda images, rng: 255 - images)
    assert len(net.predict(data + inverted)) == 400


def test_teach_extends_the_profile(data):
    net, inverted = ml.pretrained("decay"), ml.Dataset(255 - data.images[:2], data.labels[:2])
    assert len(ml.teach(net, inverted, replay=data, check_input=False).predict(inverted)) == 2
    assert net.input_profile == ml.pretrained("decay").input_profile


@pytest.mark.parametrize("name", ["inverted", "0 to 16", "grey background"])
def test_a_rare_training_image_is_accepted(mnist, name):
    images = mnist[0].images[:5000].copy()
    images[1234] = MISMATCHES[name][0](images[1234])
    net = ml.mlp([784, 10])
    ml.fit(net, ml.Dataset(images, mnist[0].labels[:5000]), batch_size=500)
    assert net.predict(images[[1234] * 5]).tolist() == [ml.read(net, images[1234]).answer] * 5


def test_the_argument_that_read_recommends_exists(net, data):
    with pytest.raises(ValueError, match="check_input=False"):
        ml.read(net, 255 - data.images[0])
    assert ml.read(net, 255 - data.images[0], check_input=False).answer in range(10)


def test_transposed_images_are_refused_with_the_remedy(data):
    net, transposed = ml.pretrained(), ml.Dataset(data.images.mT, data.labels)
    for measure in (net.accuracy, partial(ml.evaluate, net)):
        with pytest.raises(ValueError, match="transpose=True"):
            measure(transposed)
    assert net.accuracy(transposed, check_input=False) < 0.5
    assert net.accuracy(ml.Dataset(data.images, (data.labels + 1) % 10)) < 0.1


def test_a_dense_network_refuses_images_of_another_shape_and_the_same_size(data, tmp_path):
    tall, net = ml.Dataset(data.images[:, :, 4:24], data.labels), ml.mlp([560, 10])
    ml.fit(net, tall)
    net.save(tmp_path / "net.npz")
    net, wide = ml.load_network(tmp_path / "net.npz"), ml.Dataset(data.images[:, 4:24], data.labels)
    assert np.array_equal(net.predict(tall.images.reshape(-1, 560)), net.predict(tall))
    for call, argument in [(net.predict, wide.images[0]), (net.accuracy, wide), (partial(ml.fit, net), wide)]:
        with pytest.raises(ValueError, match=r"28x20 pixels.*20, 28"):
            call(argument)


@pytest.mark.parametrize("is_inverted", [False, True])
def test_a_version_1_network_rejects_only_what_it_misclassifies(tmp_path, data, is_inverted):
    net = ml.load_network(PRETRAINED_DIRECTORY / "decay.npz")
    layers = [
        {"type": "Dense", "inputs": layer.in_features, "outputs": layer.out_features}
        if isinstance(layer, ml.Dense)
        else {"type": "ReLU"}
        for layer in net.layers
    ]
    arrays = net.get_state_dict()
    if is_inverted:  # the same function of 1 - x
        arrays["0.biases"] += arrays["0.weights"].sum(axis=0)
        arrays["0.weights"] *= -1
    description = {"format": "mnistlib network", "version": 1, "input_shape": [784], "class_names": None}
    np.savez(tmp_path / "old.npz", description=json.dumps(description | {"layers": layers}), **arrays)
    old, inverted = ml.load_network(tmp_path / "old.npz"), ml.Dataset(255 - data.images, data.labels)
    assert old.is_trained_on_mnist != is_inverted
    assert old.accuracy(inverted if is_inverted else data) > 0.95
    if not is_inverted:
        with pytest.raises(ValueError, match="polarity"):
            old.accuracy(inverted)
