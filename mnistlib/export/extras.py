"""The optional dependencies of the exports."""

import importlib.util


def require_package(package_name: str, extra: str) -> None:
    """Raise unless `package_name`, which the optional dependency group `extra` installs, is importable."""
    if importlib.util.find_spec(package_name) is None:
        raise ModuleNotFoundError(
            f"this export requires the package {package_name}. Install it with `pip install {package_name}`, "
            f'or with `pip install ".[{extra}]"` in a checkout of mnistlib',
            name=package_name,
        )
