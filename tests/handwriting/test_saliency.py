"""Occlusion saliency and input gradients, on the shipped convolutional network."""

import numpy as np
import pytest

import mnistlib as ml


def compute_margin(net, image, answer):
    logits = net.activations(image)[0]
    return logits[answer] - np.delete(logits, answer).max()


def test_erasing_supporting_ink_costs_more_than_erasing_opposing_ink(mnist):
    net, differences = ml.pretrained(), []
    for image, label in zip(mnist[1].images[:30], mnist[1].labels[:30], strict=True):
        saliency = ml.evidence(net, image, label)
        assert not saliency[image == 0].any()
        low, high = np.percentile(saliency[image > 64], [25, 75])
        without_best, without_worst = image * (saliency < high), image * ((saliency > low) | (image <= 64))
        differences.append(
            compute_margin(net, without_worst, label) - compute_margin(net, without_best, label)
        )
    assert np.mean(np.array(differences) > 0) >= 0.9


@pytest.mark.parametrize("recipe", ["best", "decay"])
@pytest.mark.parametrize("shape", [(784,), (1, 784), (1, 28, 28), (28, 28, 1)])
def test_evidence_takes_any_shape_of_one_image(mnist, recipe, shape):
    net, image = ml.pretrained(recipe), mnist[1].images[0]
    expected = ml.evidence(net, image, 7).reshape(shape)
    np.testing.assert_array_equal(ml.evidence(net, (image.reshape(shape) / 255).tolist(), 7), expected)


def test_input_gradient_matches_finite_differences_and_leaves_the_network_unchanged(mnist):
    net, rng = ml.pretrained().copy(np.float64), np.random.default_rng(0)
    state = {name: array.copy() for name, array in net.get_state_dict().items()}
    x, labels = 0.9 * mnist[1].images[:130] / 255 + rng.uniform(0, 0.1, (130, 28, 28)), mnist[1].labels[:130]
    gradient = ml.compute_input_gradient(net, x, labels)
    np.testing.assert_equal(net.get_state_dict(), state)

    step = 1e-7 * rng.normal(size=x.shape)
    loss_plus, loss_minus = (ml.evaluate(net, ml.ArrayDataset(x + s, labels))[0] for s in (step, -step))
    assert np.vdot(gradient, step) == pytest.approx((loss_plus - loss_minus) / 2, rel=1e-2)


def test_input_gradient_is_per_unit_pixel_for_bytes_and_floats(mnist):
    net, image = ml.pretrained(), mnist[1].images[0]
    expected = ml.compute_input_gradient(net, image / 255, 3)
    assert expected.shape == (28, 28)
    for images in (image, mnist[1][:1]):
        np.testing.assert_allclose(
            ml.compute_input_gradient(net, images, [3]).reshape(28, 28), expected, atol=1e-3
        )
