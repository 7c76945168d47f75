"""Formats that mnistlib does not read, identified by their first bytes so that the error can name them."""

import re

HEADER_SIZE = 16_384
CONVERT = "then save the arrays with numpy.savez(path, x=images, y=labels); docs/formats.md has a recipe"
UNSUPPORTED_FORMATS = {
    rb"version https://git-lfs": "a Git LFS pointer, not the data; run `git lfs pull`, or download the file",
    rb"PAR1": f"a Parquet file; read it with pyarrow.parquet.read_table, {CONVERT}",
    rb"MATLAB \d": f"a MATLAB MAT file; read it with scipy.io.loadmat, {CONVERT}",
    rb"\x89HDF": f"an HDF5 file; read it with h5py.File, {CONVERT}",
    rb"(?i)(\s|%[^\n]*\n)*@relation": f"an ARFF file; read it with scipy.io.arff.loadarff, {CONVERT}",
    rb"\x80[\x02-\x05]|[(\]}dlpq\d\n\x00\x01]*cnumpy": (
        f"a pickle, which can run code and is never loaded; if you trust it, use pickle.load, {CONVERT}"
    ),
    rb"(?s)....ftyp(hei|hev|mif1)": "a HEIC image; export it as JPEG or PNG",
    rb"%PDF": "a PDF document; export the page as PNG",
    rb"(?s)PK\x03\x04.{26}(\[Content_Types|_rels/|docProps/|xl/|mimetype)": "a spreadsheet; export it as CSV",
    rb"(?s)BZh\d|\xfd7zXZ|7z\xbc\xaf|Rar!|.{257}ustar": "a bzip2, xz, 7z, RAR or tar archive; extract it",
    rb"(\xef\xbb\xbf)?\s*[<{]": "a web page (HTML, XML or JSON), not data; the download probably failed",
}


def reject_unsupported_format(header: bytes) -> None:
    """Raise a ValueError with the format and the remedy, if `header` is empty or starts such a file."""
    if not header:
        raise ValueError("the file is empty")
    for signature, description in UNSUPPORTED_FORMATS.items():
        if re.match(signature, header):
            raise ValueError(f"this is {description}")
