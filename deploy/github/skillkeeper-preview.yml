# Copy this to .github/workflows/ in your workspace's repository. See docs/guides/deploying.md.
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
