"""Interactive views for JupyterLab. Put one on the last line of a cell to show it.

Each is imported on first use, so that the pad's state (`pad.state`) also runs without ipywidgets.
"""

import importlib
from typing import Any

_MODULE_NAMES = {
    "AblationExplorer": "ablation_explorer",
    "AugmentPreview": "explorers",
    "ClickGrid": "tiny",
    "ConfusionExplorer": "explorers",
    "DistortDigit": "explorers",
    "DrawingPad": "pad.drawing_pad",
    "EmbeddingExplorer": "embedding_explorer",
    "GraphStepper": "steppers",
    "ImageBrowser": "explorers",
    "LayerFlow": "explorers",
    "NeuronSliders": "tiny",
    "NumberPad": "pad.number_pad",
    "Playground": "playground",
    "RunComparison": "run_comparison",
    "TrainingPad": "pad.training_pad",
    "WeightNudge": "explorers",
    "WindowStepper": "steppers",
}
__all__ = list(_MODULE_NAMES)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULE_NAMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
