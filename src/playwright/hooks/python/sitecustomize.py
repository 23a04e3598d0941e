"""Python imports this at start-up, which is how the hooks get into a plain script."""

import os

if os.environ.get("SKILLKEEPER_IS_SCRIPT"):
    from skillkeeper_hooks.script import observe_script

    observe_script()
