"""Fine-tuning with replay: learning a few new examples without catastrophic forgetting.

Only the head is trained. The layers before it are frozen, so their features are computed once.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..data.augmentation import Augment
from ..data.dataset import Dataset
from ..model.network import Network
from ..nn.losses import cross_entropy, one_hot, softmax
from ..nn.optimizers import Adam
from ..runtime.chunked_forward import run_forward_in_chunks
from ..runtime.parallel import limit_blas_threads
from ..training.loop import train_step
from .replay import find_hard_negatives, get_default_replay_set
from .transfer import compute_features, split_layers, validate_examples

REPLAY_BATCH_SIZE, NEW_BATCH_SIZE = 96, 24  # a mini-batch holds both, in this order
STEPS_PER_ROUND, MAX_ROUNDS = 25, 8
LEARNING_RATE = 1e-4  # of the first round, for few examples
DISTILLATION_WEIGHT = 5
AUGMENTATION = Augment(rotation=15, scale=0.2, shear=0.25, elastic=0.8)


class Examples(NamedTuple):
    """Examples as the head takes them."""

    features: np.ndarray  # (n, ...)
    targets: np.ndarray  # (n, classes) probabilities
    original_logits: np.ndarray  # (n, classes), from before fine-tuning
    weights: np.ndarray  # (n,) sample weights


class Checkpoint(NamedTuple):
    """A fine-tuned network, and the features with which `fine_tune` resumes at little cost."""

    network: Network
    replayed: Examples
    learned: Examples


def teach(
    net: Network, mine: Dataset, seed: int = 0, replay: Dataset | None = None, *, check_input: bool = True
) -> Network:
    """A copy of `net`, fine-tuned on the examples `mine` while it replays examples from `replay`.

    replay: the data that `net` was trained on. It may be left out if `net.is_trained_on_mnist`.
    check_input: whether to apply `net.validate_input` to `mine` and `replay`.
    """
    validate_examples(net, mine, "mine", check_input)
    if replay is not None:
        validate_examples(net, replay, "replay", check_input)
    return fine_tune(net, mine, get_default_replay_set(net) if replay is None else replay, seed).network


@limit_blas_threads()
def fine_tune(
    net: Network, new_data: Dataset, replay: Dataset, seed: int = 0, previous: Checkpoint | None = None
) -> Checkpoint:
    """Learn `new_data`, from `net` or from `previous`, an earlier result for that `net` and `replay`."""
    rng = np.random.default_rng([seed, int(new_data.images.sum())])  # other examples replay another sample
    new, replay = _match_classes(net, new_data), _match_classes(net, replay)
    # A network without frozen layers forgets more easily, and its features cost nothing.
    has_frozen_layers = any(layer.get_parameters() for layer in split_layers(net)[0])
    replay_count, new_weight = (2000, 1.0) if has_frozen_layers else (10_000, 0.1)
    if previous is None:
        sample = replay[rng.permutation(len(replay))[:replay_count]]
        previous = Checkpoint(net, _encode_replay(net, sample), _encode(net, new[:0]))

    misclassified = new[previous.network.predict(new, check_input=False) != new.labels]
    hard_negatives = find_hard_negatives(replay, misclassified, replay_count)
    replayed = _concatenate(previous.replayed, _encode_replay(net, hard_negatives))
    learned = _concatenate(previous.learned, _encode(net, new))
    # Random distortions make a few drawings representative of a style of writing.
    copies = new[np.tile(np.arange(len(new)), min(30, 360 // len(new)))]
    copies.images = AUGMENTATION(copies.images, rng)

    head = Network(split_layers(previous.network)[1], learned.features.shape[1:], dtype=net.parameters.dtype)
    # Earlier examples must stay correct, and new ones become confident. The copies have no requirement.
    is_retained = _compute_target_probabilities(head, previous.learned) > 0.6
    required_probabilities = np.r_[0.6 * is_retained, [0.9] * len(new), [0] * len(copies)]
    examples = _concatenate(learned, _encode(net, copies))
    learning_rate = LEARNING_RATE * min(4, 1 + len(learned.features) // 8)  # more examples need larger steps
    _train_with_replay(head, examples, required_probabilities, replayed, learning_rate, new_weight, rng)

    tuned = previous.network.copy()
    tuned.parameters[-head.parameters.size :] = head.parameters
    for layer, trained_layer in zip(split_layers(tuned)[1], head.layers, strict=True):
        for target, source in zip(layer.list_layers(), trained_layer.list_layers(), strict=True):
            vars(target).update(source.get_buffers())
    if net.input_profile:  # a first profile of so few images would refuse the network's usual inputs
        tuned.record_images(new_data)
    return Checkpoint(tuned, previous.replayed, learned)


def _train_with_replay(
    head: Network,
    examples: Examples,
    required_probabilities: np.ndarray,
    replayed: Examples,
    learning_rate: float,
    new_weight: float,
    rng: np.random.Generator,
) -> None:
    """Train in rounds, until the label of each of `examples` has its required probability."""
    optimizer = Adam()
    distillation_weight = DISTILLATION_WEIGHT / max(replayed.original_logits.var(), 1)  # logit scales differ
    for round_index in range(MAX_ROUNDS):
        probabilities = _compute_target_probabilities(head, examples)
        is_unlearned = probabilities < required_probabilities
        if round_index > 0 and not is_unlearned.any():
            return
        # Sample unlearned examples, and replayed ones near a decision boundary, more often.
        errors = 1.02 - probabilities
        priorities = examples.weights * (errors / errors.sum() + is_unlearned / max(is_unlearned.sum(), 1))
        replay_errors = 1.02 - _compute_target_probabilities(head, replayed).clip(min=0.8)
        loss_weights = np.ones(REPLAY_BATCH_SIZE + NEW_BATCH_SIZE, np.float32)
        loss_weights[REPLAY_BATCH_SIZE:] = min(new_weight * 1.5**round_index, 1)  # rises until it suffices
        for step in range(STEPS_PER_ROUND):
            old = _sample(replayed, replayed.weights * replay_errors, REPLAY_BATCH_SIZE, rng)
            batch = _concatenate(old, _sample(examples, priorities, NEW_BATCH_SIZE, rng))
            loss = partial(
                compute_replay_loss,
                original_logits=old.original_logits,
                weight=distillation_weight,
                sample_weights=loss_weights,
            )
            step_size = learning_rate * (1 + round_index) * (1 - step / STEPS_PER_ROUND)
            train_step(head, batch.features, batch.targets, optimizer, loss, step_size)


def compute_replay_loss(
    logits: np.ndarray,
    targets: np.ndarray,
    original_logits: np.ndarray,
    weight: float,
    sample_weights: np.ndarray | None = None,
) -> tuple[float, np.ndarray]:
    """Cross-entropy, plus a penalty for moving the first rows from `original_logits` (distillation)."""
    loss, d_logits = cross_entropy(logits, targets, sample_weights)
    drift = logits[: len(original_logits)] - original_logits
    d_logits[: len(drift)] += weight * drift / len(logits)
    return loss + weight * float(np.vdot(drift, drift)) / 2 / len(logits), d_logits


def _match_classes(net: Network, data: Dataset) -> Dataset:
    """The examples of `data` whose weight is not 0, with labels that index the outputs of `net`."""
    matched = Dataset(data.images, net.validate_labels(data), data.weights, max_value=255)
    return matched if data.weights is None else matched[data.weights > 0]


def _encode(net: Network, data: Dataset) -> Examples:
    features = compute_features(net, data)
    logits = run_forward_in_chunks(split_layers(net)[1], features, np.asarray)
    weights = np.ones(len(data)) if data.weights is None else data.weights.astype(float)
    return Examples(features, one_hot(data.require_labels(), net.classes), logits, weights)


def _encode_replay(net: Network, data: Dataset) -> Examples:
    """Where a label has a probability below 0.1, the output of `net` is the target, so no `fit` is undone."""
    examples = _encode(net, data)
    probabilities = softmax(examples.original_logits)
    is_improbable = np.vecdot(probabilities, examples.targets) < 0.1
    examples.targets[is_improbable] = probabilities[is_improbable]
    return examples


def _compute_target_probabilities(head: Network, examples: Examples) -> np.ndarray:
    logits = run_forward_in_chunks(head.layers, examples.features, np.asarray)
    return np.vecdot(softmax(logits), examples.targets)


def _concatenate(first: Examples, second: Examples) -> Examples:
    return Examples(*map(np.concatenate, zip(first, second, strict=True)))


def _sample(examples: Examples, priorities: np.ndarray, count: int, rng: np.random.Generator) -> Examples:
    indices = rng.choice(len(priorities), count, p=priorities / priorities.sum())
    return Examples(*(array[indices] for array in examples))
