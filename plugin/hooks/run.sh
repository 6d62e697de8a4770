#!/bin/sh
# Every hook of the plugin. Without the package it says so as a session starts, and blocks nothing.

if command -v plateau-hook >/dev/null 2>&1; then
    exec plateau-hook --plugin
fi

event=$(tr -d ' \n')
case $event in
*'"source":"compact"'*) ;;
*'"hook_event_name":"SessionStart"'*)
    echo '{"systemMessage": "Plateau: plateau-hook is not on PATH, so the plugin does nothing. Install the package from a clone of its repository, as its README says."}'
    ;;
esac
