"""The computational graph of loss = (x * w + b - target) ** 2, evaluated one step at a time."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from .scene import CAPTION_SIZE, MINUS, TIMES, Scene, format_number, format_operand

# The column and row of each node, and its title.
NODES = {
    "x": (0, 0, "x"),
    "w": (1, 1, "w"),
    "product": (1, 0, "product = x * w"),
    "b": (2, 1, "b"),
    "z": (2, 0, "z = product + b"),
    "target": (3, 1, "target"),
    "error": (3, 0, "error = z - target"),
    "loss": (4, 0, "loss = error ** 2"),
}
NODE_WIDTH, NODE_HEIGHT, COLUMN_PITCH, ROW_PITCH = 130, 74, 182, 126


@dataclass
class GraphStep:
    """The computation of one node's value (forward) or gradient (backward)."""

    node: str
    is_backward: bool
    equation: str
    explanation: str


class ComputationalGraph:
    """The values, gradients and steps of one forward and one backward pass."""

    def __init__(self, x: float, w: float, b: float, target: float) -> None:
        product = x * w
        z = product + b
        error = z - target
        self.values = dict(x=x, w=w, b=b, target=target, product=product, z=z, error=error, loss=error**2)
        # For each node: the node that it feeds, and the local derivative as a formula and as a value.
        self.edges = {
            "error": ("loss", "2 * error", 2 * error),
            "z": ("error", "1", 1),
            "target": ("error", "-1", -1),
            "product": ("z", "1", 1),
            "b": ("z", "1", 1),
            "x": ("product", "w", w),
            "w": ("product", "x", x),
        }
        self.gradients = {"loss": 1.0}
        self.steps: list[GraphStep] = []

        for node, arithmetic in [
            ("product", f"{format_number(x)} {TIMES} {format_operand(w)}"),
            ("z", f"{format_number(product)} + {format_operand(b)}"),
            ("error", f"{format_number(z)} {MINUS} {format_operand(target)}"),
            ("loss", f"{format_operand(error)}²"),
        ]:
            equation = f"{NODES[node][2]} = {arithmetic} = {format_number(self.values[node])}"
            self.steps.append(GraphStep(node, False, equation, f"Compute {node} from its inputs."))

        explanation = "The loss changes exactly as fast as itself, so the backward pass starts from 1."
        self.steps.append(GraphStep("loss", True, "d_loss = ∂loss/∂loss = 1", explanation))
        for node, (output, formula, derivative) in self.edges.items():
            upstream = self.gradients[output]
            self.gradients[node] = upstream * derivative  # the chain rule
            equation = (
                f"d_{node} = d_{output} {TIMES} ∂{output}/∂{node} = {format_operand(upstream)} {TIMES} "
                f"{format_operand(derivative)} = {format_number(self.gradients[node])}"
            )
            explanation = (
                f"Upstream gradient times local derivative. {NODES[output][2]}, "
                f"so ∂{output}/∂{node} = {formula}."
            )
            self.steps.append(GraphStep(node, True, equation, explanation))

    def draw_scene(self, step_count: int | None = None, figure: Figure | None = None) -> Figure:
        """The graph after `step_count` steps, with the last one emphasised; by default, the whole graph."""
        scene = Scene(4 * COLUMN_PITCH + NODE_WIDTH + 8, ROW_PITCH + NODE_HEIGHT + 8, figure)
        completed = {(step.node, step.is_backward) for step in self.steps[:step_count]}
        current = self.steps[step_count - 1] if step_count else None
        corners = {
            node: (4 + column * COLUMN_PITCH, 4 + row * ROW_PITCH) for node, (column, row, _) in NODES.items()
        }
        for node, (left, top) in corners.items():
            colour = "grey"
            if current and current.node == node:
                colour = "orange" if current.is_backward else "blue"
            line_width = 1 if colour == "grey" else 3
            scene.add_rectangle((left, top), (NODE_WIDTH, NODE_HEIGHT), colour, line_width, 0.07)
            x, title = left + NODE_WIDTH / 2, NODES[node][2]
            has_value = title == node or (node, False) in completed
            value = format_number(self.values[node]) if has_value else "?"
            scene.add_label(x, top + 15, title, size=13)
            scene.add_label(x, top + 38, value, "blue", 16, is_bold=True)
            if (node, True) in completed:
                gradient = f"d_{node} = {format_number(self.gradients[node])}"
                scene.add_label(x, top + 60, gradient, "orange", 13 if len(gradient) < 18 else 10.5)

        for node, (output, _, derivative) in self.edges.items():
            start = np.add(corners[node], (NODE_WIDTH + 4, 30))
            end = np.add(corners[output], (-4, 30))
            offset, label_offset = np.array([0, 14]), np.array([0, 29])
            if NODES[node][1] == 1:  # a vertical edge from the lower row
                start = np.add(corners[node], (NODE_WIDTH / 2 - 8, -4))
                end = np.add(corners[output], (NODE_WIDTH / 2 - 8, NODE_HEIGHT + 4))
                offset, label_offset = np.array([16, 0]), np.array([48, 0])
            scene.add_arrow(start, end, "blue" if (output, False) in completed else "grey")
            if (node, True) in completed:
                is_current = current is not None and current.node == node
                scene.add_arrow(end + offset, start + offset, "orange", 3 if is_current else 1.5)
                x, y = (start + end) / 2 + label_offset
                factor = f"{TIMES} {format_number(derivative)}"
                scene.add_label(x, y, factor, "orange", 13 if len(factor) < 6 else 10.5)

        top = ROW_PITCH + 14
        scene.add_arrow((4, top), (34, top), "blue")
        scene.add_arrow((34, top + 24), (4, top + 24), "orange")
        scene.add_label(42, top, "forward: values", "blue", CAPTION_SIZE, "left")
        scene.add_label(42, top + 24, "backward: gradients,", "orange", CAPTION_SIZE, "left")
        scene.add_label(42, top + 40, f"{TIMES} local derivative", "orange", CAPTION_SIZE, "left")
        return scene.figure
