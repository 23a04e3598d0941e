# Who is told when a skill breaks. With no `email`, mail is written to .skillkeeper/mail/*.eml.
#
# email:
#   smtp: smtp://mail.example.com:587?tls=required
#   user: skillkeeper
#   password: "{{ secret.SMTP_PASSWORD }}"
#   from: skillkeeper@example.com
#   to: [oncall@example.com]

group_wait: 30s     # failures within this time share one message
remind_every: 24h
