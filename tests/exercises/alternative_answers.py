"""Correct answers that differ from the reference in method, and where `check` allows it, in type."""
# ruff: noqa: B905, RUF007

import numpy as np


def to_rows(images):
    return images.astype(np.float32).reshape(-1, 28 * 28) / 255


def compute_accuracy(predictions, labels):
    return sum(int(a == b) for a, b in zip(predictions, labels)) / len(labels)


def compute_neuron(x, weights, bias):
    return np.dot(x, weights) + bias


def update_perceptron(x, target, weights, bias, learning_rate):
    step = learning_rate * (target - int(compute_neuron(x, weights, bias) > 0))
    return [np.array(weights) + step * np.array(x), bias + step]


def compute_layer(x, all_weights, biases):
    return np.array(all_weights) @ x + biases


def count_parameters(sizes):
    return np.dot(np.add(sizes[:-1], 1), sizes[1:])


def dense_forward(x, W, b):
    return (W.T @ x.T).T + b[None]


def relu(z):
    return z * (z > 0).astype(float)


def forward(layers, x):
    cache = []
    for index, (W, b) in enumerate(layers):
        x = relu(cache[-1][1]) if index else x
        cache.append([x, dense_forward(x, W, b)])
    return [cache[-1][1], cache]


def softmax(logits):
    return np.exp(logits - np.logaddexp.reduce(logits, axis=1)[:, None])


def cross_entropy(p, labels):
    return float(sum(-np.log(row[label] + 1e-12) for row, label in zip(p, labels)) / len(p))


def initialise_network(sizes, rng):
    return [
        [rng.standard_normal((m, n)) * (2 / m) ** 0.5, np.array([0] * n)] for m, n in zip(sizes, sizes[1:])
    ]


def neuron_backward(x, w, b, target):
    return 2 * (x * w + b - target) * np.array([x, 1, w])


def dense_backward(x, W, d_z):
    return [(d_z.T @ x).T, np.ones(len(x)) @ d_z, (W @ d_z.T).T]


def relu_backward(z, d_a):
    return np.where(z > 0, d_a, 0)


def softmax_cross_entropy_backward(p, labels):
    return (p - np.eye(p.shape[1])[labels]) / len(p)


def backward(layers, cache, d_logits):
    gradients = []
    for (W, _), (x, _) in zip(layers[::-1], cache[::-1]):
        d_W, d_b, d_x = dense_backward(x, W, d_logits)
        gradients.insert(0, [d_W, d_b])
        d_logits = relu_backward(x, d_x)
    return gradients


def sgd_step(layers, gradients, learning_rate):
    return [[value - learning_rate * d for value, d in zip(*pair)] for pair in zip(layers, gradients)]


def find_best_epoch(validation_losses):
    return validation_losses.index(min(validation_losses)) + 1


def weight_decay_step(w, gradient, learning_rate, weight_decay):
    return w.astype(float) * (1 - learning_rate * weight_decay) - learning_rate * gradient


def momentum_step(w, gradient, velocity, learning_rate, momentum):
    new_velocity = np.array(gradient, float)
    new_velocity += momentum * velocity
    return [w - learning_rate * new_velocity, new_velocity]


def sigmoid(z):
    return 0.5 + 0.5 * np.tanh(z.astype(float) / 2)


def count_confusions(labels, predictions, class_count):
    return np.bincount(labels * class_count + predictions, minlength=class_count**2).reshape(class_count, -1)


def compute_precision_and_recall(matrix):
    return [np.diag(matrix / matrix.sum(0)), np.diag(matrix / matrix.sum(1))]


def dropout_forward(a, probability, rng):
    keep_mask = rng.uniform(size=a.shape) > probability
    return [np.where(keep_mask, a.astype(float) / (1 - probability), 0), keep_mask]


def dropout_backward(keep_mask, probability, d_out):
    d_a = np.zeros(d_out.shape)
    d_a[keep_mask] = d_out[keep_mask] / (1 - probability)
    return d_a


def shift_right(image, pixel_count):
    return np.hstack([np.zeros((len(image), pixel_count)), image[:, :-pixel_count]])


def convolve(image, kernel):
    return np.einsum("rcij,ij->rc", np.lib.stride_tricks.sliding_window_view(image, kernel.shape), kernel)


def compute_output_size(size, kernel_size, stride, padding):
    return len(range(0, size + 2 * padding - kernel_size + 1, stride))


def im2col(x, k):
    windows = np.lib.stride_tricks.sliding_window_view(x, (k, k), axis=(1, 2)).transpose(0, 1, 2, 4, 5, 3)
    return windows.reshape(*windows.shape[:3], -1)


def conv_forward(x, W, b):
    return im2col(x, len(W)) @ W.reshape(-1, len(b)).astype(float) + b


def max_pool_forward(x):
    return np.max([x[:, row::2, column::2] for row in (0, 1) for column in (0, 1)], axis=0)


def max_pool_backward(x, d_out):
    corners = [(row, column) for row in (0, 1) for column in (0, 1)]
    winners = np.argmax([x[:, row::2, column::2] for row, column in corners], axis=0)
    d_x = np.zeros(x.shape)
    for index, (row, column) in enumerate(corners):
        d_x[:, row::2, column::2] = d_out * (winners == index)
    return d_x


def find_centre_of_mass(image):
    return np.array([np.average(indices, weights=image) for indices in np.indices(image.shape)])


def fit_points(points):
    return (points - points.min(axis=0)) / np.ptp(points, axis=0).max() * 20


def multiply_backward(a, b, d_out):
    return [b * d_out, a * d_out]


def sort_topologically(output):
    orders = [sort_topologically(source) for source in reversed(output.inputs)]
    return list(dict.fromkeys([*(tensor for order in orders for tensor in order), output]))


def backpropagate(output):
    order = sort_topologically(output)
    gradients = {tensor: np.zeros_like(tensor.value) for tensor in order}
    gradients[output] += 1
    for tensor in order[::-1]:
        if tensor.backward_rule is not None:
            for source, gradient in zip(tensor.inputs, tensor.backward_rule(gradients[tensor])):
                gradients[source] += gradient
    return gradients


def perturb_images(x, d_x, epsilon):
    return np.minimum(1, np.maximum(0, x + epsilon * (d_x > 0) - epsilon * (d_x < 0)))


def squared_error(outputs, targets):
    errors = outputs.astype(float) - targets
    return float(np.vdot(errors, errors)) / errors.size, errors * (2 / errors.size)
