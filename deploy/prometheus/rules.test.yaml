# Each alert is silent at the first time, and fires at the second.
rule_files: [rules.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'skillkeeper_skill_state{skill="a",state="up"}', values: 1x20 stale}
    alert_rule_test:
      - {eval_time: 25m, alertname: SkillkeeperIsGone}
      - eval_time: 35m
        alertname: SkillkeeperIsGone
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No daemon reports on any skill, so nothing is being checked."}

  - interval: 1m
    input_series:
      - {series: 'skillkeeper_skill_state{skill="a",state="down"}', values: 0x10 1x20}
      - {series: 'skillkeeper_skill_state{skill="b",state="up"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 12m, alertname: SkillkeeperSkillIsDown}
      - eval_time: 20m
        alertname: SkillkeeperSkillIsDown
        exp_alerts:
          - exp_labels: {severity: warning, skill: a}
            exp_annotations: {summary: "a is down."}

  - interval: 1m
    input_series:
      - {series: 'skillkeeper_skill_state{skill="a",state="stale"}', values: 0x10 1x30}
    alert_rule_test:
      - {eval_time: 20m, alertname: SkillkeeperSkillIsStale}
      - eval_time: 30m
        alertname: SkillkeeperSkillIsStale
        exp_alerts:
          - exp_labels: {severity: warning, skill: a}
            exp_annotations: {summary: "a has had no pass or fail for two slots."}

  - interval: 1m
    input_series:
      - {series: 'skillkeeper_outbox_messages{channel="email",state="waiting"}', values: 1x20 0x10 2x40}
    alert_rule_test:
      - {eval_time: 45m, alertname: SkillkeeperCannotTell}
      - eval_time: 65m
        alertname: SkillkeeperCannotTell
        exp_alerts:
          - exp_labels: {severity: critical, channel: email}
            exp_annotations: {summary: "Messages are not reaching email."}

  - interval: 1m
    input_series:
      - {series: 'skillkeeper_open_claims', values: 900x20 3x10 900x40}
    alert_rule_test:
      - {eval_time: 45m, alertname: SkillkeeperQueueIsLong}
      - eval_time: 65m
        alertname: SkillkeeperQueueIsLong
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Checks are waiting for workers."}

  - interval: 1m
    input_series:
      - {series: 'skillkeeper_disk_free_bytes{instance="a"}', values: 9e9x20 1e8x20}
    alert_rule_test:
      - {eval_time: 30m, alertname: SkillkeeperDiskIsLow}
      - eval_time: 40m
        alertname: SkillkeeperDiskIsLow
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a has under 500 MB free."}
