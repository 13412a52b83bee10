"""Time and memory of the file commands, on a small and a large file."""

import asyncio
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from neutrality.settings import load_settings
from streams.broker.node import free_port
from streams.broker.shared import open_cluster

SIZES = (5_000, 50_000)
TEXT = "Das Arbeitsblatt erklärt die Photosynthese und enthält Aufgaben mit Lösungen. " * 5


def write_rows(path: Path, count: int) -> None:
    rows = ({"id": f"o{n}", "title": "Pflanzen", "description": f"{TEXT}{n}"} for n in range(count))
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, ["id", "title", "description"], delimiter=";")
            writer.writeheader()
            writer.writerows(rows)
        else:
            file.writelines(f"{json.dumps(row)}\n" for row in rows)


def measure(command: str, path: Path, brokers: str) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes."""
    environment = os.environ | {
        "NEUTRALITY_BROKERS": brokers,
        "NEUTRALITY_FETCH": "false",
        "NEUTRALITY_TOPIC_PREFIX": "benchmark-files.",
        "OPENAI_API_KEY": "",
        "OPENAI_BASE_URL": "",
    }
    started = time.monotonic()
    process = subprocess.Popen(
        [sys.executable, "-m", "neutrality", command, path],
        cwd=path.parent,  # away from any `.env`, whose key would make this a paid run
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`neutrality {command}` failed")
    return time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


async def main(folder: Path) -> None:
    print("Target: memory does not grow with the file.")
    runs = [("publish", "jsonl"), ("publish", "csv"), ("enrich", "jsonl"), ("rate", "jsonl")]
    settings = load_settings(data_dir=folder, kafka_port=free_port())
    async with open_cluster(settings) as cluster:
        for command, suffix in runs:
            for count in SIZES:
                path = folder / f"rows.{suffix}"
                write_rows(path, count)
                seconds, cpu, megabytes = measure(command, path, ",".join(cluster.servers))
                print(
                    f"{command:8}{suffix:6}{count:7,} rows: {seconds:5.1f} s, {cpu:5.1f} s of CPU, "
                    f"{megabytes:4.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
