"""Run a command inside the project's own environment, setting that up first if need be.

    python run.py mnistlib lab
    python run.py pytest --nbval
    python run.py --refresh-versions

It needs only Python and pip. It puts uv in .tools/, and uv puts everything else in .venv/, at the
versions in constraints.txt. --refresh-versions rewrites that file with the newest compatible ones.
Before the command, --extra NAME, --group NAME and --with PACKAGE install more.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

PROJECT_DIRECTORY = Path(__file__).resolve().parent
TOOLS_DIRECTORY, ENVIRONMENT_DIRECTORY = PROJECT_DIRECTORY / ".tools", PROJECT_DIRECTORY / ".venv"
UV_SEARCH_PATH = os.pathsep.join(str(TOOLS_DIRECTORY / name) for name in ("bin", "Scripts"))
CONSTRAINTS = "constraints.txt"


def run_setup_step(*command: object, standard_input: str = "") -> None:
    """Run `command` in the project's directory, and exit if it fails."""
    if subprocess.run(
        list(map(str, command)), cwd=PROJECT_DIRECTORY, input=standard_input.encode()
    ).returncode:
        sys.exit("The set-up failed; see the message above")


def install_uv() -> str:
    """Return the path of uv, after installing it if it is missing."""
    if not shutil.which("uv", path=UV_SEARCH_PATH):
        # --target leaves the system's Python alone, which newer Linux and Homebrew insist on.
        options = ["--quiet", "--upgrade", "--target", TOOLS_DIRECTORY, "--constraint", CONSTRAINTS]
        run_setup_step(sys.executable, "-m", "pip", "install", *options, "uv")
    return str(shutil.which("uv", path=UV_SEARCH_PATH))


def refresh_versions(uv: str) -> None:
    """Write the newest versions that fit together, for every platform, as names and versions alone."""
    groups = ["--group=dev", "--group=lint", "--group=bootstrap"]
    options = ["--universal", "--python-version=3.11", "--upgrade", "--no-header", "--no-annotate", "--quiet"]
    run_setup_step(
        uv, "pip", "compile", "pyproject.toml", "--all-extras", *groups, *options, "-o", CONSTRAINTS
    )


def install_packages(uv: str, extras: list[str], groups: list[str], packages: list[str]) -> None:
    """Bring .venv to the versions in constraints.txt. If it has them, this takes a fraction of a second."""
    options = [
        "--python",
        ENVIRONMENT_DIRECTORY,
        "--constraint",
        CONSTRAINTS,
        "--build-constraint",
        CONSTRAINTS,
    ]
    if ENVIRONMENT_DIRECTORY.exists():
        options.append("--quiet")
    else:
        run_setup_step(uv, "venv", "--quiet", ENVIRONMENT_DIRECTORY)
        options.append("--compile-bytecode")  # makes the first notebook start sooner
    options += [f"--group={group}" for group in ["dev", *groups]]
    # uv builds a project that is named on the command line again every time, but not one in a file.
    project = f"--editable .[{','.join(extras)}]"
    run_setup_step(uv, "pip", "install", *options, "--requirements", "-", *packages, standard_input=project)


def main() -> None:
    """Set up the environment, and replace this process with the command."""
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("--refresh-versions", action="store_true")
    parser.add_argument("--extra", action="append", default=[])
    parser.add_argument("--group", action="append", default=[])
    parser.add_argument("--with", action="append", default=[], dest="packages")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    if not (args.command or args.refresh_versions):
        sys.exit(__doc__)
    uv = install_uv()
    if args.refresh_versions:
        refresh_versions(uv)
    if not args.command:
        return
    install_packages(uv, args.extra, args.group, args.packages)
    command = [uv, "run", "--no-sync", "--project", str(PROJECT_DIRECTORY), *args.command]
    if os.name == "posix":
        os.execv(uv, command)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the command, which gets it too
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
