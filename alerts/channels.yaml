# Who is notified when a skill breaks. `skillkeeper doctor --send` tries each channel.
#
# With no `email`, mail is written to .skillkeeper/mail/*.eml.
# email:
#   smtp: smtp://mail.example.com:587?tls=required
#   user: skillkeeper
#   password: "{{ secret.SMTP_PASSWORD }}"
#   from: skillkeeper@example.com
#   to: [oncall@example.com]
#
# webhooks:
#   - {url: "{{ secret.SLACK_URL }}", format: slack}    # or discord, teams, ntfy, json
#   - {url: https://events.pagerduty.com/v2/enqueue, format: pagerduty, key: "{{ secret.PAGERDUTY_KEY }}"}
#
# heartbeat: https://example.com/ping                   # so that someone notices if checks stop

group_wait: 30s     # failures within this time share one message
remind_every: 24h
