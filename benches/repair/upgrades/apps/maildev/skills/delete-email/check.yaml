goal: Delete the email with a subject
site: "{{ env.SITE_URL }}"
inputs:
  subject: Spring newsletter
  recipient: Margaret
expect:
  - url: /email/
  - see: Hello {{ recipient }}
