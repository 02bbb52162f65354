#!/usr/bin/env bash
# Sets up .venv in the clone if it lacks anything, then runs the demo or the tests.
set -euo pipefail
cd "$(dirname "$0")"

case "${1:-}" in
    demo) extras="" run=(.venv/bin/temporalbone demo) ;;
    test) extras="[dev]" run=(.venv/bin/pytest -n 2) ;;
    quick) extras="[dev]" run=(.venv/bin/pytest -n 2 -m "not slow") ;;
    desktop)
        extras="[desktop]" run=(.venv/bin/python Testing/support/desktop/launch.py Testing/Desktop/main.py) ;;
    *) echo "usage: ./try.sh demo|quick|test|desktop [more arguments]" >&2; exit 2 ;;
esac

[ -x .venv/bin/pip ] || python3 -m venv .venv
.venv/bin/pip install -q -e ".$extras"
exec "${run[@]}" "${@:2}"
