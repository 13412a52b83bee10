"""What the demo shows in the terminal."""

import math
from collections.abc import Mapping

from rich.console import Console
from rich.text import Text

from schemas.levels import CAPTIONS, LOW_LEVEL
from schemas.scored import NeutralityScore

console = Console(highlight=False, markup=False)


def show_intro(url: str, objects: int) -> None:
    console.print(f"Publishing {objects} German learning objects.", style="bold")
    console.print("They are model-written, and their editorial scores are model-labelled.")
    show_addresses(url)


def show_addresses(url: str) -> None:
    console.print(f"\n  Review page  {url}/\n  Agreement    {url}/agreement")
    console.print(f"  Metrics      {url}/metrics\n")


def show_rater(rater: str, uses_model: bool) -> None:
    hint = "" if uses_model else ", a simple screen. Set OPENAI_API_KEY to use a model."
    console.print(f"Rater: {rater}{hint}\n")


def show_score(score: NeutralityScore, alert_level: int) -> None:
    if score.level is None:
        verdict, style = f"-  {score.status}", "dim"
    elif score.unread and score.level > LOW_LEVEL:
        verdict, style = f"{score.level}  provisional ({', '.join(score.unread)})", "yellow"
    else:
        verdict = f"{score.level}  {CAPTIONS['en'][score.level]}"
        style = "red" if score.level <= max(alert_level, LOW_LEVEL) else "green"
    console.print(
        Text.assemble(f"score  {score.title[:34]:34}  ", (verdict, style)), soft_wrap=True
    )


def show_alert(title: str) -> None:
    console.print(f"alert  {title}", style="bold yellow", soft_wrap=True)


def agreement_line(figures: Mapping[str, float]) -> Text:
    """`figures` are the values on /metrics, by name."""

    def figure(name: str) -> str:
        value = figures.get(f"neutrality_{name}", math.nan)
        return "undefined" if math.isnan(value) else f"{value:.2f}"

    return Text(
        f"\nAgreement on {figures.get('neutrality_agreement_pairs', 0):.0f} pairs: "
        f"MAE {figure('agreement_mae')} (constant guess: {figure('baseline_mae')}), "
        f"alpha {figure('agreement_alpha_interval')}",
        style="bold",
    )
