# Copy this to .github/workflows/ in your workspace's repository. See docs/deploying.md.
name: skillkeeper preview

on:
  pull_request:
    paths: ["skills/**"]

permissions:
  contents: read

jobs:
  preview:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      # The commit is the pull request merged into its base, which is therefore its first parent.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - name: Install skillkeeper
        run: curl --fail --silent --show-error --location "$RELEASE" | sudo tar -xz -C /usr/local/bin skillkeeper
        env:
          RELEASE: ${{ vars.SKILLKEEPER_RELEASE }}
      - run: skillkeeper validate
      - run: skillkeeper check --preview --changed-since HEAD^
        env:
          SKILLKEEPER_BROWSER: google-chrome
          # Add each secret that your skills name.
          SHOP_PASSWORD: ${{ secrets.SHOP_PASSWORD }}
