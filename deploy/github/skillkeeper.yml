# Copy this to .github/workflows/ in your workspace's repository. See docs/deploying.md.
name: skillkeeper

on:
  # Each round does only what is due, so this need only be as frequent as your schedules.
  schedule:
    - cron: "7 * * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: skillkeeper

jobs:
  round:
    runs-on: ubuntu-24.04
    timeout-minutes: 50
    env:
      # Named one by one, so that sessions/ is never among them.
      STATE: |
        .skillkeeper/store
        .skillkeeper/evidence
    steps:
      - uses: actions/checkout@v5
      - name: Install skillkeeper
        run: curl --fail --silent --show-error --location "$RELEASE" | sudo tar -xz -C /usr/local/bin skillkeeper
        env:
          RELEASE: ${{ vars.SKILLKEEPER_RELEASE }}
      - uses: actions/cache/restore@v4
        with:
          path: ${{ env.STATE }}
          key: skillkeeper-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: skillkeeper-
      - run: skillkeeper serve --once
        # It ends before the job's own limit, so that the state is still saved.
        timeout-minutes: 45
        env:
          SKILLKEEPER_BROWSER: google-chrome
          # A pull request that the built-in token opens starts no workflow, so the preview needs a token of your own.
          GITHUB_TOKEN: ${{ secrets.SKILLKEEPER_TOKEN || github.token }}
          # Add each secret that your files name.
          SMTP_PASSWORD: ${{ secrets.SMTP_PASSWORD }}
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: ${{ env.STATE }}
          key: skillkeeper-${{ github.run_id }}-${{ github.run_attempt }}
