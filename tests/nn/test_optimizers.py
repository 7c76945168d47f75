"""An optimizer keeps each Parameter's state, however it is called."""

import gc
import pickle

import numpy as np
import pytest

import mnistlib as ml

X, TARGETS = np.eye(3, dtype=np.float32), np.eye(3, dtype=np.float32)
OPTIMIZERS = [lambda: ml.SGD(momentum=0.9), ml.Adam, ml.Muon]


@pytest.mark.parametrize("create_optimizer", OPTIMIZERS)
def test_stepping_a_layer_at_a_time_equals_stepping_the_network(create_optimizer):
    expected, actual = ml.mlp([3, 4, 4, 3]), ml.mlp([3, 4, 4, 3])
    optimizer = create_optimizer()  # one for both networks, in turns
    for _ in range(4):
        ml.train_step(expected, X, TARGETS, optimizer)
        actual.backward(ml.cross_entropy(actual.forward(X), TARGETS)[1])
        for layer in actual.layers:
            optimizer.step(layer.get_parameters().values())
    np.testing.assert_array_equal(actual.parameters, expected.parameters)
    assert all(optimizer.states[parameter] for parameter in actual.get_parameters())


@pytest.mark.parametrize("create_optimizer", OPTIMIZERS)
def test_a_network_and_its_optimizer_continue_after_pickling(create_optimizer):
    net, optimizer = ml.mlp([3, 4, 3]), create_optimizer()
    ml.train_step(net, X, TARGETS, optimizer)
    restored_net, restored_optimizer = pickle.loads(pickle.dumps((net, optimizer)))
    ml.train_step(net, X, TARGETS, optimizer)
    ml.train_step(restored_net, X, TARGETS, restored_optimizer)
    np.testing.assert_array_equal(restored_net.parameters, net.parameters)


def test_the_state_of_a_deleted_network_is_freed():
    optimizer = ml.Adam()
    ml.train_step(ml.mlp([3, 3]), X, TARGETS, optimizer)
    gc.collect()
    assert len(optimizer.states) == 0
