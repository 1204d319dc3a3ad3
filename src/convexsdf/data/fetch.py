"""Files of Kenneth French's data library, downloaded once and kept in a cache."""

from __future__ import annotations

import re
import tempfile
import zipfile
from pathlib import Path

import pooch
import requests

from ..errors import InputError
from .files import opening
from .text import FilePath

LIBRARY = "https://mba.tuck.dartmouth.edu/pages/faculty/ken.french/ftp/"
_PATIENCE = 30  # seconds without an answer


def fetch_french(
    name: str,
    *,
    cache: FilePath | None = None,
    refresh: bool = False,
    base_url: str = LIBRARY,
) -> Path:
    """Download a file of the French data library, unless it is in the cache already.

    ::

        data = load_returns(
            fetch_french("25_Portfolios_5x5"), factors=fetch_french("F-F_Research_Data_Factors")
        )

    Parameters
    ----------
    name : str
        As in the library's download link, with or without its ending ``_CSV.zip``.
    cache : path, optional
        The folder to keep it in. By default the system's cache folder for ``convexsdf``.
    refresh : bool
        Download it again. The library revises past returns, so this can change your results. The
        old copy stays until the new one is complete.
    base_url : str
        The folder of the library, or of a mirror.

    Returns
    -------
    Path
        The archive as downloaded, which `read_returns` and `load_returns` take.
    """
    stem = re.sub(r"(_CSV)?(\.zip|\.csv)?$", "", str(name), count=1, flags=re.IGNORECASE)
    if not re.fullmatch(r"\w[\w.+-]*", stem, re.ASCII):
        raise InputError(
            f"{name!r} is not the name of a library file, such as '25_Portfolios_5x5' or "
            "'F-F_Research_Data_Factors'."
        )
    folder = Path(pooch.os_cache("convexsdf") if cache is None else cache).expanduser()
    file = folder / f"{stem}_CSV.zip"
    if file.is_file() and not refresh:
        return file
    url = f"{base_url.rstrip('/')}/{file.name}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
            _download(url, Path(scratch, file.name)).replace(file)
    except requests.RequestException as error:
        if error.response is not None and error.response.status_code == 404:
            raise InputError(
                f"The library has no file {file.name}. Copy the name from its download link."
            ) from error
        raise InputError(
            f"Could not download {url}: {error}. Try again, or download it yourself and pass its "
            "path to read_returns."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error}. Choose another cache.") from error
    return file


def _download(url: str, draft: Path) -> Path:
    """The files change every month and have no known hash, so the archive's checksums serve."""
    pooch.HTTPDownloader(timeout=_PATIENCE, chunk_size=2**16)(url, str(draft), None)
    with opening(draft), zipfile.ZipFile(draft) as archive:
        if archive.testzip() is not None:
            raise zipfile.BadZipFile("its checksum is wrong")
    return draft
