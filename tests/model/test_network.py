"""Building, copying and predicting."""

import copy
import pickle

import numpy as np
import pytest

import mnistlib as ml


@pytest.mark.parametrize("recipe", ["decay", "best"])
def test_predict_takes_every_reasonable_form(mnist, recipe):
    net, images = ml.pretrained(recipe), mnist[1].images[:28]
    expected = net.predict_proba(images)
    forms = [
        images / 255,
        images.astype(float),
        images.tolist(),
        images.reshape(28, 784),
        images[..., None],
        images[:, None],
    ]
    for form in forms:
        np.testing.assert_allclose(net.predict_proba(form), expected, atol=1e-5)
    for single in (images[0], images[0].ravel() / 255, images[0] > 127, (images[0] > 127).astype(np.uint8)):
        assert net.predict(single).tolist() == [7]
    assert net.predict_proba(images[:0]).shape == (0, 10)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net, data: net.predict(np.zeros((2, 27, 27))), "784 pixels.*27, 27"),
        (
            lambda net, data: net.predict(np.where(data.images == 255, np.nan, data.images)),
            r"images\[0, .* is nan",
        ),
        (lambda net, data: net.predict(data.images / 127.5 - 1), "is -1"),
        (lambda net, data: net.predict(data.images / 200), "integers from 0 to 255"),
        (lambda net, data: net.predict("seven.png"), "array of numbers"),
        (lambda net, data: ml.fit(net, data.images), "expected a Dataset"),
        (lambda net, data: ml.fit(net, ml.Dataset(data.images)), "no labels"),
        (lambda net, data: ml.fit(net, data[:0]), "no examples"),
        (lambda net, data: ml.fit(net, ml.Dataset(data.images, [1, 10, 2])), r"labels\[1\] is 10"),
        (lambda net, data: ml.fit(net, data, batch_size=0), "batch_size"),
        (lambda net, data: ml.Dataset(data.images, [1, 2]), "3 images need 3 labels"),
        (lambda net, data: ml.Dataset(data.images, [1, 2, 0.5]), r"labels\[2\] is 0.5"),
        (lambda net, data: ml.SGD(-1), "learning_rate"),
        (lambda net, data: ml.mlp([784, 0, 10]), "out_features"),
        (lambda net, data: ml.Network([ml.Dense(4, 3), ml.Dense(2, 2)], [4]), "layer 1"),
    ],
)
def test_bad_input_names_its_cause(mnist, call, message):
    with pytest.raises(ValueError, match=message):
        call(ml.mlp([784, 10]), mnist[1][:3])


@pytest.mark.parametrize(
    "copy_network", [ml.Network.copy, copy.copy, copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))]
)
def test_copy_has_independent_parameters(mnist, copy_network):
    net = ml.mlp([784, 10])
    clone = copy_network(net)
    ml.fit(clone, mnist[1])
    assert clone.accuracy(mnist[1]) > 0.8 > net.accuracy(mnist[1])
    assert np.shares_memory(clone.parameters, clone.layers[0].weights.value)


def test_a_network_of_trained_layers_keeps_their_weights_and_buffers(mnist):
    net, images = ml.pretrained(), mnist[1].images[:20]
    rebuilt = ml.Network(net.layers, net.input_shape)
    np.testing.assert_array_equal(rebuilt.activations(images), net.activations(images))
    new_head = ml.Network([*net.layers[:-1], ml.Dense(net.layers[-1].in_features, 3)], net.input_shape)
    np.testing.assert_array_equal(new_head.activations(images, -1), net.activations(images, -1))
    ml.fit(rebuilt, mnist[1][:20])
    np.testing.assert_equal(net.get_state_dict(), ml.pretrained().get_state_dict())


def test_convnet_builds_lenet_5_as_specified():
    net = ml.convnet([ml.Stage(6, 5, padding=2, pool=True), ml.Stage(16, 5, pool=True), ml.Stage(120, 5)], 84)
    assert net.parameters.size == 61_706
    strided = ml.convnet([ml.Stage(2, 3, stride=2, pool=True)], image_shape=(5, 5))
    assert strided.activations(np.zeros((5, 5)), 2).shape == (1, 1, 1, 2)
    with pytest.raises(ValueError, match=r"stages\[1\].*no output for its 2x2 input"):
        ml.convnet([ml.Stage(4), ml.Stage(4)], image_shape=(4, 4))
