"""The built-in rater on 80 general web pages: `python -m benchmarks.web_pages [FOLDER]`."""

import gzip
import sys
from pathlib import Path

from agents.enrichment.extraction.documents import extract
from agents.rating.builtin.rater import BuiltinRater
from benchmarks.extraction import PAGES
from benchmarks.ratings import alerts, show_share

LEVELS = "43444424434344313424443424442424324134433444342311324441434144444443444122214444"
"""A digit for each page, in the order of the files' names. Model-labelled, blind."""


def main(folder: Path) -> None:
    rater, flagged = BuiltinRater(), []
    for path in sorted(folder.glob("*.html.gz")):
        page = extract(gzip.decompress(path.read_bytes()), "text/html", None, "auto")
        flagged.append(alerts(rater.rate_text(page.text, "full_text").overall))
    pages = list(zip(LEVELS, flagged, strict=True))
    for name, half in (("Free to look at", pages[::2]), ("Held back", pages[1::2])):
        print(name)
        for what, levels in (("levels 0-2", "012"), ("level 3", "3"), ("levels 4-5", "45")):
            show_share(f"alerts on {what}", [hit for level, hit in half if level in levels])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else PAGES)
