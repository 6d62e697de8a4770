#!/bin/sh
# Every hook of the plugin. Without the package it says so as a session starts, and blocks nothing.

for program in plateau-hook-quick plateau-hook; do
    if command -v $program >/dev/null 2>&1; then
        exec $program --plugin
    fi
done

event=$(tr -d ' \n')
case $event in
*'"source":"compact"'*) ;;
*'"hook_event_name":"SessionStart"'*)
    echo '{"systemMessage": "Plateau: plateau-hook is not on PATH, so the plugin does nothing. Install the package from a clone of its repository, as its README says."}'
    ;;
esac
