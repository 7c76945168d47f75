"""Fine-tuning with replay: learning a few new examples without catastrophic forgetting.

Only the head (the layers from the first Dense one on) is trained. The layers before it are frozen,
so their output, each image's features, is computed once.
"""

import copy
from functools import partial
from typing import NamedTuple

import numpy as np

from ..data.array_dataset import ArrayDataset
from ..data.augmentation import Augment
from ..data.dataset import Dataset
from ..model.network import Network
from ..nn.layers import Dense
from ..nn.losses import Loss, cross_entropy, one_hot, softmax
from ..nn.optimizers import Adam
from ..nn.schedules import WarmupDecay
from ..runtime.chunked_forward import run_forward_in_chunks
from ..runtime.parallel import limit_blas_threads
from ..training.loop import train_steps
from .replay import find_hard_negatives, get_default_replay_set, select_replay_examples

REPLAY_BATCH_SIZE, NEW_BATCH_SIZE = 96, 24  # a mini-batch holds both, in this order
BATCH_SIZE = REPLAY_BATCH_SIZE + NEW_BATCH_SIZE
STEPS_PER_ROUND, MAX_ROUNDS = 25, 8
LEARNING_RATE = 1e-4
NEW_EXAMPLE_WEIGHT = 5.0  # relative to a replayed example
DISTILLATION_WEIGHT = 1.5
TARGET_PROBABILITY = 0.9  # a new example is learned once its label has this probability
UNLEARNED_SAMPLING_WEIGHT = 21  # relative to a learned example
AUGMENTATION = Augment(rotation=15, scale=0.2, shear=0.25, elastic=0.8)
MAX_COPIES, MAX_AUGMENTED_COUNT = 30, 360  # of each new example, and in all
FULL_NETWORK_REPLAY_MULTIPLIER = 5
RESUMED_LEARNING_RATE = 5e-4  # large enough that most corrections take one round
RESUMED_HARD_NEGATIVE_COUNT = 1000
RETAINED_PROBABILITY = 0.6  # a resumed run keeps the labels of earlier examples above this


class Examples(NamedTuple):
    """Examples as the head takes them."""

    features: np.ndarray  # (n, feature_count)
    targets: np.ndarray  # (n, 2 * classes): a one-hot label, then the logits from before fine-tuning


def teach(net: Network, mine: Dataset, seed: int = 0, replay: Dataset | None = None) -> Network:
    """A copy of `net`, fine-tuned on the examples `mine` while it replays examples from `replay`.

    replay: the data that `net` was trained on. It may be left out if that was MNIST.
    """
    return FineTuning(net, mine, seed, replay).network


class FineTuning:
    """One run of `teach`. It keeps its features, so that `resume` can add examples at little cost."""

    def __init__(self, net: Network, mine: Dataset, seed: int = 0, replay: Dataset | None = None) -> None:
        mine = _match_classes(net, mine)
        depth = next((index for index, layer in enumerate(net.layers) if isinstance(layer, Dense)), None)
        if depth is None:
            raise ValueError("teach needs a network with a Dense layer")
        self.base = self.network = net  # before and after fine-tuning
        self.depth = depth
        self.replay = _match_classes(net, get_default_replay_set(net) if replay is None else replay)
        # With no frozen layers, forgetting is more likely, and replay is cheaper.
        self.replay_multiplier = 1 if depth > 1 else FULL_NETWORK_REPLAY_MULTIPLIER
        self.rng = np.random.default_rng([seed, int(mine.images.sum())])  # other examples, other replay

        self.taught = self._encode(mine[:0])
        misclassified = self._find_misclassified(mine)
        self.replayed = self._encode(
            select_replay_examples(self.replay, misclassified, self.replay_multiplier, self.rng)
        )
        effort = min(4, 1 + len(mine) // 8)  # many examples need more rounds, and larger steps
        self._learn(mine, len(misclassified), self.replayed, LEARNING_RATE * effort, min_round_count=effort)

    def resume(self, more: Dataset) -> "FineTuning":
        """A new run that starts from this one's weights, and also learns the few examples `more`."""
        more, run = _match_classes(self.base, more), copy.copy(self)
        run.rng = copy.deepcopy(self.rng)
        misclassified = self._find_misclassified(more)
        indices = find_hard_negatives(
            self.replay, misclassified, self.replay_multiplier * RESUMED_HARD_NEGATIVE_COUNT
        )
        replayed = _concatenate(self.replayed, self._encode(self.replay[indices]))
        learning_rate = RESUMED_LEARNING_RATE if len(misclassified) else LEARNING_RATE
        run._learn(more, len(misclassified), replayed, learning_rate, min_round_count=1)
        return run

    def _find_misclassified(self, examples: Dataset) -> Dataset:
        return examples[self.network.predict(examples, check_input=False) != examples.labels]

    def _encode(self, examples: Dataset) -> Examples:
        features = np.ascontiguousarray(self.base.activations(examples, self.depth))
        logits = run_forward_in_chunks(self.base.layers[self.depth :], features, np.asarray)
        return Examples(features, np.hstack([one_hot(examples.require_labels(), self.base.classes), logits]))

    @limit_blas_threads()
    def _learn(
        self, new: Dataset, error_count: int, replayed: Examples, learning_rate: float, min_round_count: int
    ) -> None:
        """Train a copy of the head, in rounds, until it has learned `new` and retains `taught`."""
        net, old, copies = self.network, self.taught, _create_augmented_copies(new, self.rng)
        head = Network(net.layers[self.depth :], old.features.shape[1:], dtype=net.parameters.dtype)
        self.taught = _concatenate(old, self._encode(new))
        examples = _concatenate(self.taught, self._encode(copies))  # old, new, copies
        is_retained = _compute_label_probabilities(head, old) > RETAINED_PROBABILITY
        required_probabilities = np.r_[
            is_retained * RETAINED_PROBABILITY, [TARGET_PROBABILITY] * len(new), [0] * len(copies)
        ]
        priorities = _compute_priorities(old, new + copies)
        loss = self._create_loss(replayed, error_rate=error_count / len(new))

        optimizer = Adam()
        for round_index in range(MAX_ROUNDS):
            is_unlearned = _compute_label_probabilities(head, examples) < required_probabilities
            if round_index >= min_round_count and not is_unlearned.any():
                break
            # Sample unlearned examples, and replayed ones near a decision boundary, more often.
            boosts = np.where(is_unlearned, UNLEARNED_SAMPLING_WEIGHT, 1)
            indices = _sample_indices(priorities * boosts, NEW_BATCH_SIZE, self.rng)
            replay_priorities = 0.02 + np.minimum(1 - _compute_label_probabilities(head, replayed), 0.2)
            replay_indices = _sample_indices(replay_priorities, REPLAY_BATCH_SIZE, self.rng)
            batches = _join_batches(replayed, replay_indices, examples, indices)
            optimizer.learning_rate = learning_rate * (1 + round_index)
            for _ in train_steps(
                head, batches, 1, BATCH_SIZE, optimizer, loss=loss, schedule=WarmupDecay(0), shuffle=False
            ):
                pass
        self.network = _replace_head(net, head)
        if net.input_profile:
            self.network.record_images(new)

    def _create_loss(self, replayed: Examples, error_rate: float) -> Loss:
        # Correcting an example moves a decision boundary, so the weight falls as more need correcting.
        new_weight = (
            NEW_EXAMPLE_WEIGHT / self.replay_multiplier / (1 + 2 * self.replay_multiplier * error_rate)
        )
        logit_variance = max(float(np.hsplit(replayed.targets, 2)[1].var()), 1)  # it differs between networks
        return partial(
            compute_replay_loss,
            new_weight=new_weight,
            distillation_weight=DISTILLATION_WEIGHT / logit_variance,
        )


def compute_replay_loss(
    logits: np.ndarray, targets: np.ndarray, new_weight: float, distillation_weight: float
) -> tuple[float, np.ndarray]:
    """Weighted cross-entropy, plus a penalty for changing the logits of replayed examples (distillation).

    Each row of `targets` is a one-hot label, followed by the logits from before fine-tuning.
    """
    one_hot_labels, original_logits = np.hsplit(targets, 2)
    is_replayed = np.arange(len(logits)) < REPLAY_BATCH_SIZE
    loss, d_logits = cross_entropy(logits, one_hot_labels, np.where(is_replayed, np.float32(1), new_weight))
    drift = (logits - original_logits) * is_replayed[:, None]
    penalty = distillation_weight * float(np.vdot(drift, drift)) / 2
    return loss + penalty / len(logits), d_logits + distillation_weight * drift / len(logits)


def _match_classes(net: Network, examples: Dataset) -> Dataset:
    """`examples`, with labels that index the outputs of `net`."""
    labels = net.validate_labels(examples)
    return Dataset(examples.images, labels, examples.weights, max_value=255)


def _create_augmented_copies(examples: Dataset, rng: np.random.Generator) -> Dataset:
    """Random distortions make a few drawings representative of a style of writing."""
    copy_count = min(MAX_COPIES, MAX_AUGMENTED_COUNT // len(examples))
    copies = examples[np.tile(np.arange(len(examples)), copy_count)]
    copies.images = AUGMENTATION(copies.images, rng)
    return copies


def _compute_priorities(old: Examples, new: Dataset) -> np.ndarray:
    """Sampling weights for `old` and `new`. The old get at most half, mostly where they were corrections."""
    one_hot_labels, original_logits = np.hsplit(old.targets, 2)
    old_weights = 1.02 - np.vecdot(softmax(original_logits), one_hot_labels)
    new_weights = np.ones(len(new)) if new.weights is None else new.weights
    return np.r_[old_weights / max(old_weights.sum(), 1) * new_weights.sum(), new_weights]


def _replace_head(net: Network, head: Network) -> Network:
    """A copy of `net` whose last layers have the weights of `head`."""
    result, sources = net.copy(), list(head.get_state_dict().values())
    for target, source in zip(list(result.get_state_dict().values())[-len(sources) :], sources, strict=True):
        target[...] = source
    return result


def _concatenate(first: Examples, second: Examples) -> Examples:
    return Examples(*map(np.concatenate, zip(first, second, strict=True)))


def _join_batches(
    replayed: Examples, replay_indices: np.ndarray, new: Examples, new_indices: np.ndarray
) -> ArrayDataset:
    """The mini-batches of one round, one after another. Each row of the indices selects for one of them."""
    features = np.hstack([replayed.features[replay_indices], new.features[new_indices]])
    targets = np.hstack([replayed.targets[replay_indices], new.targets[new_indices]])
    return ArrayDataset(features.reshape(-1, *features.shape[2:]), targets.reshape(-1, targets.shape[2]))


def _compute_label_probabilities(head: Network, examples: Examples) -> np.ndarray:
    logits = run_forward_in_chunks(head.layers, examples.features, np.asarray)
    return np.vecdot(softmax(logits), examples.targets[:, : head.classes])


def _sample_indices(priorities: np.ndarray, batch_size: int, rng: np.random.Generator) -> np.ndarray:
    """Indices (STEPS_PER_ROUND, batch_size), drawn in proportion to `priorities`."""
    priorities = priorities.astype(np.float64)
    return rng.choice(len(priorities), (STEPS_PER_ROUND, batch_size), p=priorities / priorities.sum())
