# Copy this to .github/workflows/ in your workspace's repository. See docs/guides/deploying.md.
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
        .skillkeeper/backups
        .skillkeeper/evidence
    steps:
      # A public repository's logs and caches would show what the checks saw.
      - name: The repository is private
        if: vars.SKILLKEEPER_PUBLIC != 'true'
        run: |
          is_private=$(gh api "repos/$GITHUB_REPOSITORY" --jq .private)
          if [ "$is_private" != true ]; then
            echo "::error::Make this repository private, or set the variable SKILLKEEPER_PUBLIC to true."
            exit 1
          fi
        env:
          GH_TOKEN: ${{ github.token }}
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
      - run: skillkeeper serve --once 2>&1 | tee "$RUNNER_TEMP/round.log"
        shell: bash
        # It ends before the job's own limit, so that the state is still saved.
        timeout-minutes: 45
        env:
          SKILLKEEPER_BROWSER: google-chrome
          # A pull request that the built-in token opens gets its preview only after somebody approves that.
          GITHUB_TOKEN: ${{ secrets.SKILLKEEPER_TOKEN || github.token }}
          # Add each secret that your files name.
          SMTP_PASSWORD: ${{ secrets.SMTP_PASSWORD }}
      - name: Every alert reached somebody
        run: |
          if grep "nobody was told" "$RUNNER_TEMP/round.log"; then
            echo "::error::An alert reached nobody. Set up alerts/channels.yaml."
            exit 1
          fi
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: ${{ env.STATE }}
          key: skillkeeper-${{ github.run_id }}-${{ github.run_attempt }}
