#!/bin/sh
# Runs the flow in agent-browser's `batch`. Its native program is called directly, without its Node launcher.
# The checks share one tab, and only its cookies are cleared between them.
set -eu
cd "$(dirname "$0")"

program=node_modules/agent-browser/bin/agent-browser-linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
chmod +x "$program"
export AGENT_BROWSER_EXECUTABLE_PATH="$SKILLKEEPER_BROWSER"
export AGENT_BROWSER_SOCKET_DIR="$TMPDIR"
export AGENT_BROWSER_SESSION="checks-$$"
trap '"$program" close >/dev/null' EXIT

check() {
  # `find` does not wait for its element, so each new page has a `wait`.
  "$program" batch --bail \
    "open $SITE/login" \
    "find label Email fill ada@shop.test" \
    "find label Password fill $PASSWORD" \
    "find role button click --name 'Sign in'" \
    "wait --text Welcome" \
    "find role searchbox fill kettle --name Search" \
    "press Enter" \
    "wait --text Results" \
    "find role link click --name 'Copper kettle'" \
    "wait .price" \
    "get text .price" \
    "wait --text 'Copper kettle'" \
    "cookies clear" >"$TMPDIR/$AGENT_BROWSER_SESSION.out" &&
    grep -qF "\$24.50" "$TMPDIR/$AGENT_BROWSER_SESSION.out"
}

# Now and then a `wait` fails because the page navigates under it. That check is run again.
for _ in $(seq "$CHECKS"); do
  check || check || check
done
