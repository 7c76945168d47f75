"""Learn how a neural network works by building one, then watch it read your handwriting.

The figures are in `mnistlib.plots` and the drawing pad is in `mnistlib.widgets`.
"""

# ruff: noqa: F401 (every import here is a public name)
from .data.array_dataset import ArrayDataset
from .data.ascii_art import ascii_art
from .data.augmentation import Augment
from .data.dataset import Dataset
from .data.mnist import load_mnist
from .data.readers.image_files import read_sheet
from .data.readers.loading import load_dataset, load_tiny
from .data.synthetic.glyphs import synthetic_digits
from .data.synthetic.outliers import synthetic_scribbles
from .export.onnx_model import export_onnx
from .handwriting.drawing_store import Drawings
from .handwriting.fine_tuning import teach
from .handwriting.numbers import predict_number
from .handwriting.prediction import read
from .handwriting.saliency import compute_input_gradient, evidence
from .handwriting.transfer import train_head
from .model.architectures import Stage, convnet, mlp
from .model.network import Network
from .model.serialization import load_network, pretrained
from .nn.activations import LeakyReLU, ReLU, Sigmoid, Tanh
from .nn.base import Layer, Parameter
from .nn.batchnorm import BatchNorm
from .nn.convolution import Conv2D, MaxPool
from .nn.gradient_check import gradient_error, numerical_gradient
from .nn.layers import Dense, Dropout, Flatten
from .nn.losses import cross_entropy, mean_squared_error, one_hot, softmax
from .nn.muon import Muon
from .nn.optimizers import SGD, Adam, Optimizer
from .nn.schedules import Decay, WarmupDecay
from .nn.sequential import Residual, Sequential
from .preprocessing.image_file import from_picture
from .preprocessing.rasterisation import from_strokes
from .training.divergence import DivergedError
from .training.fitting import TrainingInterrupted, fit, get_interrupted_run
from .training.history import History
from .training.loop import train_step, train_steps
from .training.metrics import calibration, confusion_matrix, error_bar, evaluate, precision_and_recall
from .training.recipe import Recipe
from .training.recipes import RECIPES
from .training.temperature import scale_temperature

__all__ = [name for name, value in list(globals().items()) if callable(value) or name.isupper()]
