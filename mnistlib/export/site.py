"""A static site with the pad. The package's own code runs in the visitor's browser, under Pyodide."""

import tempfile
from pathlib import Path
from string import Template

from ..data.class_names import has_digit_names
from ..model.network import Network
from ..nn.base import has_custom_layers
from ..runtime.files import PathLike
from ..widgets.pad.model import validate_network
from ..widgets.pad.sketch import CANVAS_SIZE
from ..widgets.pad.state import NUMBER_CANVAS_SIZE
from .output import PACKAGE_DIRECTORY, create_zip, read_package_files, write_files
from .site_runtime import NUMPY_VERSION, PYODIDE_VERSION, read_numpy_files, read_pyodide_files

ASSET_DIRECTORY = Path(__file__).with_name("site_assets")
STYLESHEETS = [
    PACKAGE_DIRECTORY / "widgets" / "style.css",
    PACKAGE_DIRECTORY / "widgets" / "pad" / "pad.css",
    ASSET_DIRECTORY / "page.css",
]


def export_site(
    net: Network,
    output_directory: PathLike,
    runtime_directory: PathLike | None = None,
    *,
    overwrite: bool = False,
) -> None:
    """Write a site on which `net` reads drawings. Other files in `output_directory` are kept.

    runtime_directory: holds the pinned archives (see site_runtime.py). By default they are downloaded.
    """
    for index, layer in enumerate(validate_network(net).layers):
        if has_custom_layers(layer):
            raise ValueError(f"layer {index}, {layer}, is a custom layer; the site has only built-in ones")
    with tempfile.TemporaryDirectory() as directory:
        net.save(network_path := Path(directory, "network.npz"))
        network_content = network_path.read_bytes()
    sources = {
        name: content for name, content in read_package_files("**/*.py").items() if "/exercises/" not in name
    }
    application = sources | {"network.npz": network_content}
    files = {
        "index.html": _fill_template(
            "index.html",
            canvas_size=CANVAS_SIZE,
            number_canvas_width=NUMBER_CANVAS_SIZE[0],
            number_canvas_height=NUMBER_CANVAS_SIZE[1],
            mode_selector_attribute="" if has_digit_names(net.class_names, net.classes) else "hidden",
        ),
        "licences.txt": _fill_template(
            "licences.txt", pyodide_version=PYODIDE_VERSION, numpy_version=NUMPY_VERSION
        ),
        "style.css": b"\n".join(path.read_bytes() for path in STYLESHEETS),
        **{name: (ASSET_DIRECTORY / name).read_bytes() for name in ("page.js", "worker.js")},
        "application.zip": create_zip(application),
        **{f"runtime/{name}": content for name, content in read_pyodide_files(runtime_directory).items()},
        "runtime/numpy.zip": create_zip(read_numpy_files(runtime_directory)),
    }
    write_files(output_directory, files, overwrite)


def _fill_template(name: str, **values: object) -> bytes:
    return Template((ASSET_DIRECTORY / name).read_text(encoding="utf-8")).substitute(values).encode()
