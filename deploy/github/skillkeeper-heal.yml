# Copy this to .github/workflows/ in your application's repository. See docs/guides/deploying.md.
name: skillkeeper heal

on:
  # These record the baselines. A pull request can read the main branch's cache, but not write it.
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
  pull_request:

permissions:
  contents: write

concurrency:
  group: skillkeeper-heal-${{ github.ref }}
  cancel-in-progress: true

jobs:
  skills:
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 50
    env:
      # Where your host deploys a pull request.
      PREVIEW_URL: https://pr-${{ github.event.number }}.preview.example.com
      SKILLKEEPER_BROWSER: google-chrome
      # Add each secret that your skills name.
      SHOP_PASSWORD: ${{ secrets.SHOP_PASSWORD }}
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
        with:
          ref: ${{ github.head_ref }}
      - name: Install skillkeeper
        run: curl --fail --silent --show-error --location "$RELEASE" | sudo tar -xz -C /usr/local/bin skillkeeper
        env:
          RELEASE: ${{ vars.SKILLKEEPER_RELEASE }}
      - uses: actions/cache/restore@v4
        with:
          path: .skillkeeper/store
          key: baselines-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: baselines-

      - name: Record the baselines
        if: github.event_name != 'pull_request'
        run: skillkeeper check
      - uses: actions/cache/save@v4
        if: always() && github.event_name != 'pull_request'
        with:
          path: .skillkeeper/store
          key: baselines-${{ github.run_id }}-${{ github.run_attempt }}

      # Replace this with your own deployment step, if an earlier commit's preview may still answer.
      - name: Wait for the preview
        if: github.event_name == 'pull_request'
        run: curl --fail --silent --show-error --output /dev/null --retry 60 --retry-delay 10 --retry-all-errors "$PREVIEW_URL"
      - name: Repair against the preview
        if: github.event_name == 'pull_request'
        run: skillkeeper heal --site "$PREVIEW_URL" --apply
      - name: Push the repairs
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        run: |
          if ! git diff --quiet; then
            git -c user.name=skillkeeper -c user.email=skillkeeper@users.noreply.github.com \
              commit --all --message "Repair the skills for this change"
            git push
          fi
