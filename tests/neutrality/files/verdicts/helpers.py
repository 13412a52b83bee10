import json
import shutil
import subprocess
from pathlib import Path

import pytest

from neutrality.cli.export.exporting import Filters, export_store
from neutrality.files.problems import Problems
from neutrality.files.rows import read_rows

NAMES = ("out.xlsx", "out.csv", "out.jsonl")
GERMAN_CSV = "59,34,76,1,,1031"
"""LibreOffice's options for semicolons, quotation marks, UTF-8 and German numbers."""
needs_libreoffice = pytest.mark.skipif(not shutil.which("localc"), reason="needs LibreOffice Calc")


def export(evaluation, name, **filters):
    export_store(evaluation.settings.data_dir, Path(name), Filters(**filters), "de")
    return name


def rows_in(path, *columns):
    with Problems() as problems:
        return [row.fields for row in read_rows(path, problems, columns)]


def exported(evaluation, **filters):
    """The rows by id."""
    lines = Path(export(evaluation, "out.jsonl", **filters)).read_bytes().splitlines()
    return {row["id"]: row for row in map(json.loads, lines)}


def saved_by_libreoffice(name, suffix, csv_options=GERMAN_CSV):
    """Opens the file in a German LibreOffice, and saves it with this ending."""
    profile, folder = Path("profile").resolve(), Path(f"saved-from-{name}")
    (profile / "user").mkdir(parents=True, exist_ok=True)
    (profile / "user" / "registrymodifications.xcu").write_text(
        """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
           <item oor:path="/org.openoffice.Setup/L10N">
           <prop oor:name="ooSetupSystemLocale"><value>de-DE</value></prop></item></oor:items>"""
    )
    reading = [f"--infilter=CSV:{csv_options}"] if name.endswith(".csv") else []
    target = f"csv:Text - txt - csv (StarCalc):{GERMAN_CSV}" if suffix == "csv" else suffix
    command = ["localc", f"-env:UserInstallation={profile.as_uri()}", "--headless", *reading]
    subprocess.run([*command, "--convert-to", target, "--outdir", folder, name], check=True)
    return folder / f"out.{suffix}"
