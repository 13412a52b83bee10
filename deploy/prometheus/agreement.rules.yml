# Whether the levels can be trusted. These need the windows 24h, 7d and 30d.
# While evaluation catches up its figures are partial, so every alert here waits for that.
groups:
  - name: neutrality-agreement
    rules:
      # By MAE, since alpha drops to 0 in any week in which no editor gives a low score.
      - alert: NeutralityAgreementFalling
        expr: |
          max(neutrality_agreement_bounds{window="7d", text="verdict", metric="mae", bound="low"})
          - max(neutrality_agreement_mae{window="30d", text="verdict"}) > 0.1
          and on () neutrality_agreement_pairs{window="7d", text="verdict"} >= 30
          and on () neutrality_evaluation_catching_up == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The MAE of 7 days is at least {{ $value | printf "%.2f" }} levels above that of 30 days.
          action: See on the dashboard whether one rater or discipline causes it. Undo a recent change of model or rule, and run `neutrality rerate`.

      - record: level:neutrality_levels:last_day
        expr: max by (level) (neutrality_levels{window="24h"})
      - record: level:neutrality_levels:month_before
        expr: max by (level) (neutrality_levels{window="30d"}) - level:neutrality_levels:last_day

      # The share of the day's objects that would need another level to match the month.
      - alert: NeutralityLevelsShifted
        expr: |
          sum(abs(
            level:neutrality_levels:last_day / scalar(sum(level:neutrality_levels:last_day))
            - level:neutrality_levels:month_before / scalar(sum(level:neutrality_levels:month_before))
          )) / 2 > 0.15
          and sum(level:neutrality_levels:last_day) >= 200
          and sum(level:neutrality_levels:month_before) >= 200
          and on () neutrality_evaluation_catching_up == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The last day's levels differ from the month's by {{ $value | humanizePercentage }} of the objects.
          action: Check for a large import, failing fetches, or a changed model or rule, and read some of the day's verdicts.

      # The next two compare a rater and rule with those before, on the objects that both have rated.
      - alert: NeutralitySwitchLoweredAgreement
        expr: |
          max by (from_rater, from_rule, rater, rule) (
            neutrality_switch_difference_mae{window="7d"} > 0.1
            and ignoring (metric, bound) neutrality_switch_difference_bounds{window="7d", metric="mae", bound="low"} > 0
            and neutrality_switch_difference_pairs{window="7d"} >= 30
          )
          and on () neutrality_evaluation_catching_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: On the same objects, the MAE of {{ $labels.rater }} with {{ $labels.rule }} is {{ $value | printf "%.2f" }} levels above that of {{ $labels.from_rater }} with {{ $labels.from_rule }}.
          action: Compare before and after on the agreement page. To undo the change, set the earlier model and rule, and run `neutrality rerate`.

      # It needs no editor. Far fewer alerts are as suspect as far more.
      - alert: NeutralitySwitchChangedAlerts
        expr: |
          max by (from_rater, from_rule, rater, rule) (
            abs(neutrality_switch_after_alerting_objects{window="24h"} - neutrality_switch_before_alerting_objects{window="24h"}) >= 20
            and (
              neutrality_switch_after_alerting_objects{window="24h"} >= 2 * neutrality_switch_before_alerting_objects{window="24h"}
              or neutrality_switch_before_alerting_objects{window="24h"} >= 2 * neutrality_switch_after_alerting_objects{window="24h"}
            )
          )
          and on () neutrality_evaluation_catching_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: On the same objects, the alerts of {{ $labels.rater }} with {{ $labels.rule }} have doubled or halved, by {{ $value }}, against {{ $labels.from_rater }} with {{ $labels.from_rule }}.
          action: Compare before and after on the agreement page, and read some verdicts. If the change is meant, this ends a day after the last object is rated again.

  # Nearly all editorial scores are 4 or 5, so these may stand for months. They page nobody.
  - name: neutrality-notices
    rules:
      - alert: NeutralityTooFewPairs
        expr: |
          max(neutrality_agreement_pairs{window="30d", text="verdict"}) < 100
          and on () neutrality_evaluation_catching_up == 0
        labels: {severity: notice}
        annotations:
          summary: Editors scored {{ $value }} rated objects in 30 days, too few to judge the agreement.
          action: Ask the editors for blind audits on the review page.

      - alert: NeutralityAlphaLow
        expr: |
          max(neutrality_agreement_alpha_interval{window="30d", text="verdict"}) < 0.667
          and on () neutrality_agreement_pairs{window="30d", text="verdict"} >= 100
          and on () neutrality_evaluation_catching_up == 0
        labels: {severity: notice}
        annotations:
          summary: Alpha over 30 days is {{ $value | printf "%.3f" }}, under the 0.667 needed to rely on the levels.
          action: Use the levels to order the editors' work, not to decide. Try `neutrality calibrate`, or a shadow model.

      - alert: NeutralityNoBetterThanGuessing
        expr: |
          max(neutrality_agreement_mae_over_baseline{window="30d", text="verdict"}) >= 0
          and on () neutrality_agreement_pairs{window="30d", text="verdict"} >= 100
          and on () neutrality_evaluation_catching_up == 0
        labels: {severity: notice}
        annotations:
          summary: Over 30 days, giving every object the same level would have had as low an MAE.
          action: Look at the alerts' precision and recall, since a constant level finds nothing. Try `neutrality calibrate`.
