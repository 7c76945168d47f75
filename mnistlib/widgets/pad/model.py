"""The configuration of a pad: its classes, its classifier, how that learns, and the drawing store."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from ...data.class_names import get_class_names
from ...data.dataset import Dataset
from ...data.origins import hash_numbers, identify_data
from ...handwriting.drawing_store import DIGIT_CLASS_SET, Drawing, Drawings, to_dataset, validate_class_names
from ...handwriting.replay import generate_replay_set, get_default_replay_set
from ...handwriting.transfer import train_head
from ...model.network import Network
from ...model.serialization import pretrained
from .function_classifier import FunctionClassifier, ProbabilityFunction
from .inference import Classifier
from .learner import learn_drawings

PRETRAINED_NAMES = {"pretrained": "best", "one-pass": "one-pass", "decay": "decay"}  # on the pad: on disk

LearnFunction = Callable[[Network, Sequence[Drawing]], Network]


@dataclass(frozen=True)
class PadModel:
    """The configuration of a pad. `store` and `learn` are None if it cannot be taught."""

    class_names: list[str]
    base: Classifier  # before learning any drawings
    store: Drawings | None = None
    learn: LearnFunction | None = None
    alternatives: Mapping[str, Callable[[], Network]] = field(
        default_factory=dict
    )  # selectable, beside "yours"
    base_is_feature_extractor: bool = False  # then it has no outputs for `class_names`

    @property
    def reads_digits(self) -> bool:
        """Whether the classes are handwritten digits."""
        return self.store is not None and self.store.class_set == DIGIT_CLASS_SET


def create_model(
    net: Network | ProbabilityFunction | None = None,
    drawings: Drawings | None = None,
    class_names: Sequence[str] | None = None,
    replay: Dataset | None = None,
) -> PadModel:
    """Create the model for the arguments of `DrawingPad`."""
    class_names = None if class_names is None else validate_class_names(class_names)
    if callable(net) and not isinstance(net, Network):
        if drawings is not None or replay is not None:
            raise ValueError("a function cannot be taught, so drawings and replay do not apply to it")
        return _create_function_model(FunctionClassifier(net), class_names)
    base = pretrained() if net is None else validate_network(net)
    if class_names is None or class_names == base.class_names:
        return _create_network_model(base, drawings, replay, is_given=net is not None)
    if replay is not None:
        raise ValueError("replay does not apply to new class_names, which are learned from drawings alone")
    if not base.class_names and len(class_names) == base.classes and not base.is_trained_on_mnist:
        raise ValueError(
            "class_names could name this network's outputs or new symbols. To name its outputs, set "
            "net.class_names and omit class_names; for new symbols, omit net"
        )
    return _create_symbol_model(base, drawings, class_names)


def create_training_model(net: Network, train: Dataset, drawings: Drawings | None) -> PadModel:
    """Create the model for a network that is about to be trained on `train`."""
    validate_network(net).validate_labels(train)
    namespace = "" if train.is_mnist else identify_data(train)
    store = _open_store(
        drawings, get_class_names(net.class_names or train.class_names, net.classes), namespace
    )
    learn = partial(learn_drawings, lambda: train)
    alternatives = _get_pretrained_loaders() if store.class_set == DIGIT_CLASS_SET else {}
    return PadModel(store.class_names, net, store, learn, {"as given": lambda: net, **alternatives})


def validate_network(net: object) -> Network:
    """Return `net` if it is a network for 28x28 images."""
    if not isinstance(net, Network):
        hint = "; pass names as class_names=[...]" if isinstance(net, list | tuple) else ""
        raise ValueError(
            f"net must be a Network, such as mnistlib.pretrained(), got {type(net).__name__}{hint}"
        )
    if net.classes < 2:
        raise ValueError(f"the pad requires a network with 2 or more classes, got {net.classes} output")
    if net.takes_features:
        raise ValueError(
            "net was trained on an ArrayDataset, so the scale of its inputs is unknown; "
            "pass a function from uint8 images (n, 28, 28) to its probabilities instead"
        )
    if math.prod(net.input_shape) != 28 * 28:
        raise ValueError(f"the pad requires a network for 28x28 images, got input_shape={net.input_shape}")
    return net


def _create_function_model(classifier: FunctionClassifier, class_names: list[str] | None) -> PadModel:
    if class_names and len(class_names) != classifier.class_count:
        raise ValueError(
            f"class_names has {len(class_names)} names, but {classifier.name} returns "
            f"{classifier.class_count} probabilities per image"
        )
    return PadModel(get_class_names(class_names, classifier.class_count), classifier)


def _create_network_model(
    net: Network, drawings: Drawings | None, replay: Dataset | None, is_given: bool
) -> PadModel:
    if replay is not None:
        net.validate_labels(replay)
    is_digit_network = net.is_trained_on_mnist
    # The first origin, so that further training does not hide the network's drawings.
    namespace = "" if is_digit_network else next(iter(net.origins), None) or hash_numbers(net.parameters)
    store = _open_store(drawings, get_class_names(net.class_names, net.classes), namespace)
    alternatives = _get_pretrained_loaders() if store.class_set == DIGIT_CLASS_SET else {}
    if is_given and not (
        alternatives and np.array_equal(net.parameters, alternatives["pretrained"]().parameters)
    ):
        alternatives = {"as given": lambda: net, **alternatives}

    @cache
    def get_replay_set() -> Dataset:
        if replay is not None:
            return replay
        return get_default_replay_set(net) if is_digit_network else generate_replay_set(net)

    return PadModel(store.class_names, net, store, partial(learn_drawings, get_replay_set), alternatives)


def _create_symbol_model(net: Network, drawings: Drawings | None, class_names: list[str]) -> PadModel:
    if len(class_names) < 2:
        raise ValueError(f"class_names must contain at least 2 names, got {class_names}")

    def learn(base: Network, examples: Sequence[Drawing]) -> Network:
        return train_head(base, to_dataset(examples, class_names), check_input=False)

    return PadModel(
        class_names, net, _open_store(drawings, class_names), learn, base_is_feature_extractor=True
    )


def _open_store(drawings: Drawings | None, class_names: Sequence[str], namespace: str = "") -> Drawings:
    """Open the store for `class_names` in the file of `drawings`. Only numbered classes need `namespace`."""
    if drawings is not None and not isinstance(drawings, Drawings):
        raise ValueError(f"drawings must be a mnistlib.Drawings(path), got {type(drawings).__name__}")
    if drawings is not None and drawings.class_set != DIGIT_CLASS_SET:  # the caller chose a class set
        if drawings.class_names != list(class_names):
            raise ValueError(
                f"drawings has the classes {drawings.class_names}, but the pad has {class_names}"
            )
        return drawings
    is_numbered = all(name.isdecimal() for name in class_names)
    return Drawings(drawings.path if drawings else None, class_names, namespace if is_numbered else "")


def _get_pretrained_loaders() -> dict[str, Callable[[], Network]]:
    return {label: cache(partial(pretrained, name)) for label, name in PRETRAINED_NAMES.items()}
