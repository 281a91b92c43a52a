"""The files outside its own folders that a program may read."""

import site
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from sharedtask.errors import SharedTaskError
from sharedtask.files import PACKAGE

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/sys/devices/system/cpu")
SYSTEM_SETTINGS = (
    "ld.so.cache alternatives localtime timezone os-release mime.types ssl/openssl.cnf fonts R java* perl "
    # The public authorities. HTTP clients load them as they start, even where they will use no TLS.
    "ssl/certs/ca-certificates.crt ssl/cert.pem pki/tls/cert.pem pki/tls/certs/ca-bundle.crt"
)


@cache
def import_folders() -> list[Path]:
    """Where the interpreter keeps its own and third-party libraries."""
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages()]
    return [Path(folder).resolve() for folder in folders if Path(folder).is_dir()]


@cache
def readable() -> list[Path]:
    """Parents come before their children. A prefix is never given whole: it may be a checkout or a home."""
    paths = {*map(Path, SYSTEM), *import_folders(), Path(sys.executable).resolve()}
    paths.update(path for pattern in SYSTEM_SETTINGS.split() for path in Path("/etc").glob(pattern))
    for prefix in {sys.prefix, sys.base_prefix}:
        paths.update(Path(prefix, part) for part in ("bin", "lib", "lib64", "pyvenv.cfg"))
    kept: list[Path] = []
    for path in sorted(path for path in paths if path.exists()):
        if not any(path.is_relative_to(parent) for parent in kept):
            kept.append(path)
    return kept


def to_hide(hidden: Iterable[Path]) -> list[Path]:
    """The hidden paths, and our own package, where they lie inside something readable."""
    roots = [root.resolve() for root in readable()]
    found: list[Path] = []
    for path in sorted({path.resolve() for path in (*hidden, PACKAGE, Path.home()) if path.exists()}):
        if not any(path.is_relative_to(root) for root in roots) or any(map(path.is_relative_to, found)):
            continue
        if any(needed.is_relative_to(path) for needed in (*roots, *import_folders())):
            raise SharedTaskError(f"{path} cannot be hidden from programs, which need the libraries in it.")
        found.append(path)
    return found
