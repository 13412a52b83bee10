"""Each case changes a healthy installation, and names every alert that then fires."""

from pathlib import Path

import pytest
import yaml

from tests.deploy.files import CONFIG_FILE, ROOT, RULE_FILES, RULES, needs_prometheus, promtool

# Values are in promtool's notation, one a minute. A plain number lasts the whole two hours.
MINUTES = 120
STAGES = ("enrichment", "rating", "scoring", "evaluation", "alerting")


def series(name, instance="a", **labels):
    pairs = ",".join(f'{key}="{value}"' for key, value in labels.items())
    return f'{name}{{job="neutrality",instance="{instance}",{pairs}}}'


def of_stage(name, stage, instance="a"):
    return series(f"neutrality_{name}", instance, stage=stage)


def agreement(name, window, **labels):
    return series(f"neutrality_agreement_{name}", window=window, text="verdict", **labels)


def levels(window, low, high):
    counts = {2: low, 4: high}
    return {series("neutrality_levels", window=window, level=key): n for key, n in counts.items()}


def switch(pairs=30, more_error=0.1, at_least=0.01, before=20, after=39):
    def of(name, window, **labels):
        methods = {"from_rater": "a", "from_rule": "r", "rater": "b", "rule": "r"}
        return series(f"neutrality_switch_{name}", window=window, **methods, **labels)

    return {
        of("difference_pairs", "7d"): pairs,
        of("difference_mae", "7d"): more_error,
        of("difference_bounds", "7d", metric="mae", bound="low"): at_least,
        of("before_alerting_objects", "24h"): before,
        of("after_alerting_objects", "24h"): after,
    }


CATCHING_UP = series("neutrality_evaluation_catching_up")
CLAIMED = series("neutrality_budget_claimed_usd")
LIMIT = series("neutrality_budget_limit_usd")
PAUSED = series("neutrality_budget_paused")
FAILURES = series("neutrality_route_failures", route="mail")
UNROUTED = series("neutrality_alerts_unrouted")
STARTED = series("process_start_time_seconds")
LAG = of_stage("lag_records", "rating")
DEAD = of_stage("dead_letters_total", "rating")
SYNC = of_stage("lag_records", "sync")
LEAST_MAE = agreement("bounds", "7d", metric="mae", bound="low")
ALPHA = agreement("alpha_interval", "30d")
OVER_GUESS = agreement("mae_over_baseline", "30d")

HEALTHY = {
    series("up"): 1,
    STARTED: 1000,
    **{of_stage("lag_records", stage): 0 for stage in STAGES},
    **{of_stage("stalled_seconds", stage): 1 for stage in STAGES},
    DEAD: 3,
    CLAIMED: f"1+0.01x{MINUTES}",
    LIMIT: 10,
    PAUSED: 0,
    FAILURES: 0,
    UNROUTED: 0,
    CATCHING_UP: 0,
    agreement("pairs", "7d"): 30,
    agreement("pairs", "30d"): 100,
    agreement("mae", "30d"): 0.5,
    LEAST_MAE: 0.55,
    ALPHA: 0.667,
    OVER_GUESS: -0.1,
    **levels("24h", 20, 180),
    **levels("30d", 120, 2080),
}
SHIFTED = levels("24h", 60, 140)
POOR = {LEAST_MAE: 0.7, ALPHA: 0.3, OVER_GUESS: 0}
FEW = {agreement("pairs", "7d"): 29, agreement("pairs", "30d"): 99}
UNDEFINED = " ".join(["NaN"] * (MINUTES + 1))

# An alert is written as its name without "Neutrality", its severity, and its stage if it has one.
CASES = {
    "healthy": ({}, []),
    "nothing runs": (dict.fromkeys(HEALTHY), [f"AgentAbsent critical {each}" for each in STAGES]),
    "an agent is gone": ({LAG: "0x100 stale"}, ["AgentAbsent critical rating"]),
    "an agent restarts": ({LAG: "0x116 stale", STARTED: "1x110 2x9"}, []),
    "one of two workers is gone": (
        {LAG: "0x100 stale", of_stage("lag_records", "rating", "b"): 0},
        [],
    ),
    "sync runs": ({SYNC: 0}, []),
    "sync is gone": ({SYNC: "0x60 stale"}, ["SyncAbsent warning"]),
    "a worker is silent": ({series("up", "b"): 0}, ["WorkerFailing warning"]),
    "a worker keeps restarting": ({STARTED: "0+60x120"}, ["WorkerFailing warning"]),
    "one of two workers stalls": (
        {of_stage("stalled_seconds", "rating", "b"): 900},
        ["StageStalled critical rating"],
    ),
    "the shadow stalls": (
        {of_stage("stalled_seconds", "shadow"): 900},
        ["StageStalled warning shadow"],
    ),
    "rating waits for budget": (
        {of_stage("stalled_seconds", "rating"): 900, PAUSED: 1, CLAIMED: "9+0.001x120"},
        ["BudgetSpent warning"],
    ),
    "a wait for budget hides no other stall": (
        {of_stage("stalled_seconds", "scoring"): 900, PAUSED: 1},
        ["BudgetSpent warning", "StageStalled critical scoring"],
    ),
    "the budget runs low": ({CLAIMED: "8+0.01x120"}, ["BudgetNearlySpent warning"]),
    "an idle worker shows an old sum": ({CLAIMED: 9}, []),
    "there is no budget": ({CLAIMED: "8+0.01x120", LIMIT: UNDEFINED}, []),
    "a backlog grows": ({LAG: "2000+100x120"}, ["BacklogGrowing warning rating"]),
    "a backfill is worked off": ({LAG: "0x50 900000-100x69"}, []),
    "a new dead letter": ({DEAD: "3x110 4x9"}, ["DeadLetters warning rating"]),
    "an old dead letter": ({DEAD: "3x30 4x89"}, []),
    "a dead letter before the first scrape": (
        {of_stage("dead_letters_total", "rating", "b"): "_x110 1x10"},
        ["DeadLetters warning rating"],
    ),
    "a channel is down": ({FAILURES: "0+2x120"}, ["ChannelDown critical"]),
    "a channel has just failed": ({FAILURES: "0x115 1x4"}, []),
    "alerts have no route": ({UNROUTED: 2}, ["AlertsUnrouted notice"]),
    "agreement falls": ({LEAST_MAE: 0.7}, ["AgreementFalling warning"]),
    "levels shift": (SHIFTED, ["LevelsShifted warning"]),
    "a quiet day has other levels": (levels("24h", 60, 139), []),
    "there is no month to compare with": (SHIFTED | levels("30d", 60, 339), []),
    "a switch changes little": (switch(), []),
    "a switch lowers the agreement": (switch(more_error=0.45), ["SwitchLoweredAgreement warning"]),
    "a switch may be as good": (switch(more_error=0.45, at_least=0), []),
    "a switch has few pairs": (switch(pairs=29, more_error=0.45), []),
    "a switch doubles the alerts": (switch(pairs=0, after=40), ["SwitchChangedAlerts warning"]),
    "a switch ends all alerts": (switch(after=0), ["SwitchChangedAlerts warning"]),
    "a switch triples a few alerts": (switch(before=3, after=9), []),
    "a switch while catching up": (switch(more_error=0.45, after=60) | {CATCHING_UP: 1}, []),
    "alpha is low": ({ALPHA: 0.666}, ["AlphaLow notice"]),
    "guessing does as well": ({OVER_GUESS: 0}, ["NoBetterThanGuessing notice"]),
    "few pairs prove nothing": (POOR | FEW, ["TooFewPairs notice"]),
    "undefined is not low": (dict.fromkeys(POOR, UNDEFINED), []),
    "poor figures while catching up": (POOR | SHIFTED | {CATCHING_UP: 1}, []),
    "few pairs while catching up": (FEW | {CATCHING_UP: 1}, []),
}


def sample(alert):
    name, severity, stage = [*alert.split(), ""][:3]
    labels = f'alertname="Neutrality{name}",severity="{severity}"'
    return {"labels": f'{{{labels},stage="{stage}"}}' if stage else f"{{{labels}}}", "value": 1}


@needs_prometheus
@pytest.mark.parametrize("case", CASES)
def test_exactly_these_alerts_fire(case):
    changes, alerts = CASES[case]
    inputs = [
        {"series": name, "values": values if isinstance(values, str) else f"{values}+0x{MINUTES}"}
        for name, values in (HEALTHY | changes).items()
        if values is not None
    ]
    check = {
        "expr": 'count by (alertname, severity, stage) (ALERTS{alertstate="firing"})',
        "eval_time": f"{MINUTES}m",
        "exp_samples": list(map(sample, alerts)),
    }
    test = {"interval": "1m", "input_series": inputs, "promql_expr_test": [check]}
    Path("case.yml").write_text(yaml.safe_dump({"rule_files": RULE_FILES, "tests": [test]}))
    promtool("test", "rules", "case.yml")


@needs_prometheus
def test_the_configuration_is_valid():
    promtool("check", "config", "--lint-fatal", CONFIG_FILE)


def test_every_alert_fires_in_a_case_and_says_what_to_do():
    tested = {f"Neutrality{each.split()[0]}" for _, alerts in CASES.values() for each in alerts}
    alerts = {rule["alert"]: rule["annotations"] for rule in RULES if "alert" in rule}
    assert tested == set(alerts)
    manual = (ROOT / "docs/operations.md").read_text()
    for name, annotations in alerts.items():
        assert set(annotations) == {"summary", "action"}
        assert f"`{name}`" in manual
