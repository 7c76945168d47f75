"""A static site with the pad. The package's own code runs in the visitor's browser, under Pyodide."""

import json
import tempfile
from pathlib import Path
from string import Template

from ..handwriting.numbers import is_digit_classifier
from ..model.file_format import is_built_in
from ..model.network import Network
from ..runtime.files import PathLike
from ..widgets.pad.model import create_model, validate_network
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
        if not is_built_in(layer):
            raise ValueError(f"layer {index}, {layer}, is a custom layer; the site has only built-in ones")
    with tempfile.TemporaryDirectory() as directory:
        net.save(network_path := Path(directory, "network.npz"))
        network_content = network_path.read_bytes()
    # Deciding this may take a sample of MNIST, which the site does not have.
    settings = {"reads_digits": create_model(net).reads_digits}
    sources = {
        name: content for name, content in read_package_files("**/*.py").items() if "/exercises/" not in name
    }
    application = sources | {"network.npz": network_content, "settings.json": json.dumps(settings).encode()}
    files = {
        "index.html": _fill_template(
            "index.html",
            canvas_size=CANVAS_SIZE,
            number_canvas_width=NUMBER_CANVAS_SIZE[0],
            number_canvas_height=NUMBER_CANVAS_SIZE[1],
            mode_selector_attribute="" if is_digit_classifier(net) else "hidden",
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
