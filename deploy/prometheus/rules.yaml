groups:
  - name: skillkeeper
    rules:
      - alert: SkillkeeperIsGone
        expr: absent(skillkeeper_skill_state)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No daemon reports on any skill, so nothing is being checked."

      - alert: SkillkeeperSkillIsDown
        expr: max by (skill, environment) (skillkeeper_skill_state{state="down"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.skill }}{{ with $labels.environment }} on {{ . }}{{ end }} is down."

      - alert: SkillkeeperSkillIsStale
        expr: max by (skill, environment) (skillkeeper_skill_state{state="stale"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.skill }}{{ with $labels.environment }} on {{ . }}{{ end }} has had no pass or fail for two slots."

      - alert: SkillkeeperCannotTell
        expr: sum by (channel) (skillkeeper_outbox_messages) > 0
        for: 30m
        labels: {severity: critical}
        annotations:
          summary: "Messages are not reaching {{ $labels.channel }}."

      - alert: SkillkeeperQueueIsLong
        expr: max(skillkeeper_open_claims) > 100
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Checks are waiting for workers."

      - alert: SkillkeeperDiskIsLow
        expr: min by (instance) (skillkeeper_disk_free_bytes) < 500e6
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has under 500 MB free."
