"""PyTorch, eager, with its faster CPU options: channels-last memory and the fused Adam."""

import math

import numpy as np
import torch
from torch import nn

import mnistlib as ml

from ..settings import Predict, Settings, Train, orthogonalise


def convert_network(net: ml.Network) -> nn.Module:
    """The same layers and weights. Its input is a channels-last view, from `to_tensor`."""
    modules: list[nn.Module] = []
    for layer in net.layers:
        state = {name: torch.tensor(parameter.value) for name, parameter in layer.get_parameters().items()}
        if isinstance(layer, ml.Dense):
            module: nn.Module = nn.Linear(layer.in_features, layer.out_features)
            module.load_state_dict({"weight": state["weights"].T, "bias": state["biases"]})
        elif isinstance(layer, ml.Conv2D):
            module = nn.Conv2d(*layer.get_config().values())
            module.load_state_dict({"weight": state["weights"].permute(3, 2, 0, 1), "bias": state["biases"]})
        elif isinstance(layer, ml.BatchNorm):
            module = nn.BatchNorm2d(layer.channels)
            module.weight.data, module.bias.data = state["scales"], state["biases"]
            module.running_mean, module.running_var = torch.tensor(layer.mean), torch.tensor(layer.variance)
        else:
            module = {ml.ReLU: nn.ReLU(), ml.MaxPool: nn.MaxPool2d(2), ml.Flatten: FlattenChannelsLast()}[
                type(layer)
            ]
        modules.append(module)
    return nn.Sequential(*modules).to(memory_format=torch.channels_last)


class FlattenChannelsLast(nn.Module):
    """Flattens in mnistlib's order, which is also the order in memory."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.permute(0, 2, 3, 1).flatten(1)


def to_tensor(images: np.ndarray, net: ml.Network) -> torch.Tensor:
    """Images as the converted network takes them."""
    x = torch.from_numpy(net.to_inputs(images))
    return x.permute(0, 3, 1, 2) if x.ndim == 4 else x


def create_predictor(model: nn.Module, net: ml.Network, batch_size: int = 200) -> Predict:
    """A function from uint8 images to labels."""

    def predict(images: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return torch.cat([model(x) for x in to_tensor(images, net).split(batch_size)]).argmax(1).numpy()

    model.eval()
    return predict


class Muon(torch.optim.Optimizer):
    """Muon in float32, for hidden weights."""

    def __init__(self, parameters: list[torch.Tensor], beta: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0})
        self.beta, self.weight_decay = beta, weight_decay
        self.velocities = [torch.zeros_like(parameter) for parameter in parameters]

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for parameter, velocity in zip(group["params"], self.velocities, strict=True):
            velocity.mul_(self.beta).add_(parameter.grad)
            matrix = parameter.grad.add(velocity, alpha=self.beta).reshape(len(parameter), -1)
            parameter.mul_(1 - group["lr"] * self.weight_decay)
            parameter.sub_(orthogonalise(matrix, torch.eye).reshape(parameter.shape), alpha=group["lr"])


def create_optimizers(model: nn.Module, settings: Settings) -> list[torch.optim.Optimizer]:
    """The optimizers that together cover the parameters of `model`."""
    if settings.optimizer == "SGD":
        return [torch.optim.SGD(model.parameters())]
    weights, biases = (
        [p for p in model.parameters() if (p.ndim > 1) == is_weight] for is_weight in (True, False)
    )
    muon_count = len(weights) - 1 if settings.optimizer == "Muon" else 0
    groups = [{"params": weights[muon_count:]}, {"params": biases, "weight_decay": 0}]
    adam = torch.optim.AdamW(groups, betas=settings.betas, weight_decay=settings.weight_decay, fused=True)
    return (
        [adam, Muon(weights[:muon_count], settings.betas[0], settings.weight_decay)] if muon_count else [adam]
    )


def prepare(data: ml.Dataset, settings: Settings) -> Train:
    """See the package's docstring."""
    x, y = to_tensor(data.images, settings.build_network(0)), torch.from_numpy(data.labels)

    def train(seed: int) -> Predict:
        torch.manual_seed(seed)
        net = settings.build_network(seed)
        model = convert_network(net)
        if settings.architecture == "published":  # that recipe uses PyTorch's own initialisation
            for module in model:
                getattr(module, "reset_parameters", lambda: None)()
        optimizers = create_optimizers(model, settings)
        learning_rates = iter(
            settings.compute_learning_rates(settings.epochs * math.ceil(len(x) / settings.batch_size))
        )
        for _ in range(settings.epochs):
            for indices in torch.randperm(len(x)).split(settings.batch_size):
                model.zero_grad()
                logits = model(x.index_select(0, indices))
                nn.functional.cross_entropy(
                    logits, y[indices], label_smoothing=settings.label_smoothing
                ).backward()
                learning_rate = next(learning_rates)
                for optimizer in optimizers:
                    for group in optimizer.param_groups:
                        group["lr"] = learning_rate
                    optimizer.step()
        return create_predictor(model, net)

    return train
