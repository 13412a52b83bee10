# Whether objects get through. `critical` needs someone now, and `warning` within a working day.
groups:
  - name: neutrality-pipeline
    rules:
      # A stopped container leaves DNS, and has no `up` of 0 to show for it.
      - alert: NeutralityAgentAbsent
        expr: |
          absent(neutrality_lag_records{stage="enrichment"})
          or absent(neutrality_lag_records{stage="rating"})
          or absent(neutrality_lag_records{stage="scoring"})
          or absent(neutrality_lag_records{stage="evaluation"})
          or absent(neutrality_lag_records{stage="alerting"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker of {{ $labels.stage }} is running.
          action: Read the last line of its log, fix what it names, and start it. Its work waits in Kafka.

      - alert: NeutralitySyncAbsent
        expr: |
          group(last_over_time(neutrality_lag_records{stage="sync"}[3d]))
          unless group(neutrality_lag_records{stage="sync"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The edu-sharing poller has stopped, so no new objects arrive from it.
          action: Read its log and start it. If it was stopped for good, this ends after three days.

      - alert: NeutralityWorkerFailing
        expr: |
          up{job="neutrality"} == 0
          or changes(process_start_time_seconds{job="neutrality"}[30m]) > 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The worker at {{ $labels.instance }} does not answer, or keeps restarting.
          action: Read its log, and check whether it runs out of memory.

      # 600 is the default of NEUTRALITY_STALL_SECONDS. A wait for budget has its own alert.
      - alert: NeutralityStageStalled
        expr: |
          max by (stage) (
            neutrality_stalled_seconds
            unless (
              neutrality_stalled_seconds{stage=~"rating|shadow"}
              and on (instance) neutrality_budget_paused == 1
            )
          ) > 600
        for: 2m
        labels:
          severity: '{{ if eq $labels.stage "shadow" }}warning{{ else }}critical{{ end }}'
        annotations:
          summary: A worker of {{ $labels.stage }} has finished nothing for {{ $value | humanizeDuration }}.
          action: Its log says what it waits for, such as the model, Kafka or disk space. It resumes by itself.

      - alert: NeutralityBacklogGrowing
        expr: |
          sum by (stage) (neutrality_lag_records) > 1000
          > sum by (stage) (neutrality_lag_records offset 30m)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: '{{ $value | humanize }} records wait for {{ $labels.stage }}, and they keep growing.'
          action: Unless a backfill is running, add workers or raise the model's rate limit.

      # increase() cannot see what a new worker counted before its first scrape.
      - alert: NeutralityDeadLetters
        expr: |
          sum by (stage) (
            (neutrality_dead_letters_total unless last_over_time(neutrality_dead_letters_total[1d] offset 1h))
            or increase(neutrality_dead_letters_total[1h])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.stage }} could not process some records in the last hour.'
          action: Run `neutrality dead-letters list --stage {{ $labels.stage }}`, fix the cause, and replay them.

      # An idle worker still shows the sum that it last saw, which may be yesterday's.
      - alert: NeutralityBudgetNearlySpent
        expr: |
          max(
            neutrality_budget_claimed_usd / neutrality_budget_limit_usd
            and changes(neutrality_budget_claimed_usd[30m]) > 0
          ) > 0.8
          unless max(neutrality_budget_paused) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value | humanizePercentage }} of the daily budget is spent.'
          action: Look for a backfill or a shadow model. Raise NEUTRALITY_DAILY_BUDGET if the cost is wanted.

      - alert: NeutralityBudgetSpent
        expr: max(neutrality_budget_paused) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The daily budget is spent, and rating waits for midnight UTC.
          action: Wait, or raise NEUTRALITY_DAILY_BUDGET for all rating workers. Nothing is lost.

      - alert: NeutralityChannelDown
        expr: max by (route) (neutrality_route_failures) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Alerts do not reach the editors on the route {{ $labels.route }}.
          action: Alerting's log has the channel's answer. Fix the channel or its URL, and the backlog goes as one digest.

      - alert: NeutralityAlertsUnrouted
        expr: max(neutrality_alerts_unrouted) > 0
        labels: {severity: notice}
        annotations:
          summary: '{{ $value }} alerts have no route, and show on the review page only.'
          action: Set NEUTRALITY_NOTIFY to send them by mail or chat.
