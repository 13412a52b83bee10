"""Gets Kafka's jars, and Java where it is missing. Both are cached per user."""

import hashlib
import re
import shutil
import subprocess
from pathlib import Path

import httpx
from filelock import FileLock
from platformdirs import user_cache_path
from rich.console import Console
from rich.progress import track

from schemas.errors import UserError

JAVA_VERSION = 17


def kafka_jars(repository: str, cache: Path | None = None) -> list[Path]:
    """The pinned jars. Those not yet cached are fetched from `repository`, or Maven Central."""
    cache = cache or user_cache_path("neutrality-stream") / "jars"
    lines = Path(__file__).with_name("jars.sha256").read_text().splitlines()
    pinned = [line.split() for line in lines if not line.startswith("#")]
    jars = {cache / Path(path).name: (path, checksum) for checksum, path in pinned}
    with FileLock(cache / "download.lock"):
        if missing := [jar for jar in jars if not jar.exists()]:
            from jgo.constants import MAVEN_CENTRAL_URL

            repository = repository or MAVEN_CENTRAL_URL
            with httpx.Client(base_url=repository, follow_redirects=True, timeout=60) as client:
                console = Console(stderr=True)
                for jar in track(missing, "Downloading Apache Kafka (45 MB)", console=console):
                    _download(client, *jars[jar], jar)
    return list(jars)


def _download(client: httpx.Client, path: str, checksum: str, target: Path) -> None:
    failure = f"Cannot download {target.name} from {client.base_url.host}"
    remedy = "check the network, or set NEUTRALITY_MAVEN_URL to a mirror"
    try:
        content = client.get(path).raise_for_status().content
    except httpx.HTTPStatusError as error:
        raise UserError(f"{failure} (HTTP {error.response.status_code}): {remedy}.") from error
    except httpx.HTTPError as error:
        raise UserError(f"{failure} ({type(error).__name__}): {remedy}.") from error
    if hashlib.sha256(content).hexdigest() != checksum:
        raise UserError(f"{failure} (its checksum is not the pinned one): {remedy}.")
    partial = target.with_suffix(".part")
    partial.write_bytes(content)
    partial.replace(target)


def java() -> Path:
    """The `java` on the PATH if it is new enough, else a downloaded Temurin runtime."""
    if found := shutil.which("java"):
        banner = subprocess.run([found, "-version"], capture_output=True, text=True).stderr
        version = re.search(r'version "(\d+)', banner)
        if version and int(version[1]) >= JAVA_VERSION:
            return Path(found)

    import cjdk

    try:
        return cjdk.java_home(vendor="temurin-jre", version=str(JAVA_VERSION)) / "bin" / "java"
    except (cjdk.CjdkError, OSError) as error:
        raise UserError(
            f"Kafka needs Java {JAVA_VERSION} or newer, and downloading it failed: "
            "check the network, or install Java yourself."
        ) from error
