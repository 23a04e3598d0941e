# Each test is checked as a skill of its own, and its assertions are its contract.
#
# Read the tests before you delete the next line: they will run every day, and several times over
# when one is repaired. Tag those that pay, send or delete `@irreversible`, or list them below.
draft: true

# Where the tests go. Without it, their `baseURL` counts.
# site: "{{ env.SITE_URL }}"

# The secrets that the tests read from their environment.
# secrets: [SHOP_PASSWORD]

playwright:
  dir: DIR
  # env: [API_URL]                   # other variables that they read
  # irreversible: [places an order]
  # project: chromium                # only this project, or with pytest this browser
  # grep: "@smoke"                   # only the tests that match
  # args: [--base-url=https://shop.example.com]
