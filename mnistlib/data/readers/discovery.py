"""What the names of files, directories and arrays state: the split, the role, and which belong together."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any, cast

from ...runtime.files import wrap_file_errors
from .streams import Entry, open_data

SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test", "t10k": "test"}
SPLITS |= dict.fromkeys(["validation", "valid", "val"], "validation")
IMAGE_WORDS = {"x", "image", "images", "img", "imgs", "data", "features"}
LABEL_WORDS = {"y", "label", "labels", "lbl", "lbls", "target", "targets", "idx1"}
FORMAT_WORD = re.compile(r"idx\d?|ubyte|int|gz|np[yz]|[ct]sv|txt")
WORD_BOUNDARY = re.compile(r"[\W_]|(?<=[a-z])(?=[A-Z]|images|labels)|(?<=^[xyXY])(?=train|test)")
DATA_FILE = re.compile(
    r"(.*\.(csv|tsv|dat|np[yz])|.*(idx\d(\Wint)?|\Widx|ubyte))(\.gz|\.zip)?", re.IGNORECASE
)
IGNORED_FILE = re.compile(r"\..*|__MACOSX|thumbs\.db|desktop\.ini|(readme|licen[cs]e)(\.\w+)?", re.IGNORECASE)


def split_words(name: str) -> list[str]:
    """The lower-case words of a name, including those joined as in "Xtrain" or "trainLabels"."""
    return WORD_BOUNDARY.sub(" ", name).lower().split()


def parse_split(name: str) -> str | None:
    """The split that a name states, if any: "t10k-images" gives "test"."""
    return next((SPLITS[word] for word in split_words(name) if word in SPLITS), None)


def parse_name(name: str) -> tuple[str, bool]:
    """The key that images share with their labels, and whether this is the name of the labels."""
    words = split_words(name)
    key = "".join(w for w in words if w not in IMAGE_WORDS | LABEL_WORDS and not FORMAT_WORD.fullmatch(w))
    return key, not LABEL_WORDS.isdisjoint(words)


def list_directory(directory: Entry) -> list[Entry]:
    """The entries in natural order, without hidden files, READMEs and licences."""
    with wrap_file_errors(str(directory)):
        entries = [entry for entry in directory.iterdir() if not IGNORED_FILE.fullmatch(entry.name)]
    return sorted(entries, key=lambda entry: get_natural_key(entry.name))


def get_natural_key(name: str) -> str:
    """The sort key that puts "a2" before "a10"."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def iterate_entries(directory: Entry) -> Iterator[Entry]:
    """`list_directory`, entering the directory that some unzip programs create around each data file."""
    for entry in list_directory(directory):
        yield from list_directory(entry) if DATA_FILE.fullmatch(entry.name) and entry.is_dir() else [entry]


def list_siblings(entry: Entry) -> list[Entry]:
    """The files in the directory of `entry`."""
    parent = cast(Entry, entry.parent)
    if DATA_FILE.fullmatch(parent.name) and parse_name(parent.name) == parse_name(entry.name):
        parent = cast(Entry, parent.parent)
    return [file for file in iterate_entries(parent) if file.is_file()]


def find_paired_files(entry: Entry, siblings: list[Entry]) -> list[Entry]:
    """The labels files for an images file, or the images files for a labels file."""
    key, is_labels = parse_name(entry.name)
    return [file for file in siblings if parse_name(file.name) == (key, not is_labels)]


def remove_paired_labels(files: list[Entry]) -> list[Entry]:
    """The data files among `files`, except for the labels of the others."""
    files = [file for file in files if DATA_FILE.fullmatch(file.name)]
    paired_names = {(key, True) for key, is_labels in (parse_name(f.name) for f in files) if not is_labels}
    return [file for file in files if parse_name(file.name) not in paired_names]


def find_unpaired_labels(entry: Entry, siblings: list[Entry]) -> list[Entry]:
    """The labels files that match no images by name, and state no other split than `entry` does."""
    files = [file for file in remove_paired_labels(siblings) if parse_name(file.name)[1]]
    return [file for file in files if len({parse_split(file.name), parse_split(entry.name)} - {None}) < 2]


def is_split(name: str, split: str) -> bool:
    """Whether a name is, or states, `split`."""
    return split == name or SPLITS.get(split.lower(), split) in (parse_split(name), parse_name(name)[0])


def select_split(parts: dict[str, Entry], split: str | None, path: Entry) -> Entry:
    """The part for `split`; without `split`, the only part."""
    matches = [part for name, part in parts.items() if not split or is_split(name, split)]
    if split in parts or len(remove_duplicates(matches)) == 1:
        return parts.get(split or "") or matches[0]
    if len(parts) == 1:
        raise ValueError(f"{path}: this has no split {split!r}, only a single part; omit split")
    names = sorted({parse_split(name) or name for name in parts})
    choices = ", ".join(map(repr, names if len(names) == len(parts) else parts))
    problem = "it has several parts" if split is None else f"no single part is the split {split!r}"
    raise ValueError(f"{path}: {problem}; set split (--split) to one of {choices:.500}")


def remove_duplicates(files: list[Entry]) -> list[Entry]:
    """One of `files` if all are copies, such as a gzip file and its extracted content; otherwise all."""
    names = {parse_name(file.name) if file.is_file() else file.name for file in files}
    return files[:1] if len(files) > len(names) == 1 and len(set(map(_hash_file, files))) == 1 else files


def _hash_file(entry: Entry) -> bytes:
    with open_data(entry) as stream:
        return hashlib.file_digest(cast(Any, stream), "sha256").digest()
