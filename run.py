"""Run a command inside the project's own environment, setting that up first if need be.

    python run.py mnistlib lab
    python run.py pytest --nbval

It needs only Python and pip. It puts uv in .tools/, and uv puts everything else in .venv/.
"""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

PROJECT_DIRECTORY = Path(__file__).resolve().parent
TOOLS_DIRECTORY = PROJECT_DIRECTORY / ".tools"
UV_SEARCH_PATH = os.pathsep.join(str(TOOLS_DIRECTORY / name) for name in ("bin", "Scripts"))

if len(sys.argv) < 2:
    sys.exit(__doc__)
if not shutil.which("uv", path=UV_SEARCH_PATH):
    # --target leaves the system's Python alone, which newer Linux and Homebrew insist on.
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--upgrade",
        "--target",
        str(TOOLS_DIRECTORY),
        "uv",
    ]
    if subprocess.call(install):
        sys.exit("pip could not install uv; see its message above")

# Compiling at set-up makes the first notebook start sooner. Asking again would rescan every file.
setup_options = [] if (PROJECT_DIRECTORY / ".venv").exists() else ["--compile-bytecode"]
command = [
    str(shutil.which("uv", path=UV_SEARCH_PATH)),
    "run",
    "--project",
    str(PROJECT_DIRECTORY),
    *setup_options,
    *sys.argv[1:],
]
if os.name == "posix":
    os.execv(command[0], command)
signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the command, which gets it too
sys.exit(subprocess.call(command))
