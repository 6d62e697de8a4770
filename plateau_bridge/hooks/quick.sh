#!/bin/sh
# `plateau-hook-quick`: what a host calls, so that most tool calls never wait for Python.
#
# Before a call, it answers for the guard if no rule could deny the call. After one, it notes the
# time and leaves the receipt to a background process. Whatever it is not sure of goes to
# `plateau-hook`. It knows no host and no project: passes.py writes down what it has to know.

hook=${0%/*}/plateau-hook
if [ "${PLATEAU_HOOKS-}" = off ] || [ -t 0 ]; then
    exec "$hook" "$@"
fi

# Prints the session's standing: free, held, or held to another plan than the pass knows. Then each
# file that the call writes, and a blank line. It stops short if the call may do anything else.
read_call='
function value(key,    rest) {
    if (!match(json, "[{,] *\"" key "\" *: *\"")) exit
    rest = substr(json, RSTART + RLENGTH)
    if (rest ~ ("[{,] *\"" key "\" *:")) exit
    return substr(rest, 1, index(rest, "\"") - 1)
}
function write(path) {
    if (path !~ /^[^~ ]/ || path ~ /[\\\001\002*]| $/) exit
    if (path !~ /^\// && has_moved) exit
    print path
}
function read_patch(patch,    lines, count, i) {
    count = split(patch, lines, /\\n/)
    for (i = 1; i <= count; i++)
        if (match(lines[i], /[*][*][*][^:]*: */)) write(substr(lines[i], RSTART + RLENGTH))
}
function read_command(line,    bare) {
    # An escaped ASCII character, or a line that is continued inside a word, could hide a name.
    if (length(line) > 20000 || line ~ /\\u00[0-7]|\\\/|[^ ]\001\\n/) exit
    gsub(/\\u....|\\[bfr]/, "?", line)
    gsub(/\\[nt]/, " ", line)
    gsub(/\002/, "\"", line)
    bare = line
    gsub(/\001/, "", bare)
    if (bare ~ /["\047][wax]["\047]*[bt+]?["\047]/) bare = bare " write"
    gsub(/["\047]/, "", bare)
    if (bare ~ /HOME[+]?=/) exit
    gsub(/[$]HOME\//, "/", bare)
    if (bare ~ /[$][A-Za-z_{]/) exit
    gsub(/[$]/, "", bare)
    bare = " " tolower(bare) " "
    if (bare ~ ENVIRON["suspects"]) exit
    if (bare ~ /[^a-z](cd|pushd)[^a-z]/) has_moved = 1
    read_redirections(line " ")
}
function read_redirections(line,    target) {
    while (match(line, />+ */)) {
        line = substr(line, RSTART + RLENGTH)
        if (line ~ /^(&[0-9-]|\/dev\/null)[ ;&|)]/) continue
        if (!match(line, /^((~\/|[$]HOME\/)?[-A-Za-z0-9_.\/]+|"([$]HOME\/)?[-A-Za-z0-9_.\/]+")[ ;&|)]/))
            exit
        target = substr(line, 1, RLENGTH - 1)
        gsub(/"/, "", target)
        write(sub(/^(~|[$]HOME)/, "", target) ? ENVIRON["HOME"] target : target)
    }
}
{ json = json $0 }
END {
    while ((getline line < ENVIRON["arming"]) > 0) arming = arming line
    is_bound = index(arming, "\"" ENVIRON["plan"] "\"") && index(arming, ENVIRON["plan_hash"])
    print (!index(arming, ENVIRON["session"]) ? "free" : is_bound ? "held" : "rebound")
    gsub(/\\\\/, "\001", json)
    gsub(/\\"/, "\002", json)
    name = value("tool_name")
    for (i = split(ENVIRON["tools"], tools, ";"); i; i--) {
        if (split(tools[i], tool, ",") < 4 || tool[1] != name) continue
        has_moved = tool[4] != "" && index(json, "\"" tool[4] "\"")
        if (tool[3] == "command") read_command(value(tool[2]))
        else if (tool[3] == "path") write(value(tool[2]))
        else read_patch(value(tool[2]))
        print ""
    }
}'

in_python() {
    printf %s "$payload" | "$hook" "$@"
    exit
}

# Sets session, event and cwd from the fields ahead of the tool's own. Splitting at each quote takes
# linear time, which the shell's `${payload#*key}` does not.
read_heading() {
    session= event= cwd= key= last= IFS=\"
    set -f
    for field in $payload; do
        case $key$last in
        session_id: | 'session_id: ') session=$field ;;
        hook_event_name: | 'hook_event_name: ') event=$field ;;
        cwd: | 'cwd: ') cwd=$field ;;
        tool_input:*) break ;;
        esac
        [ "$session" ] && [ "$event" ] && [ "$cwd" ] && break
        key=$last last=$field
    done
    set +f
    IFS=
    case $session$event in *[!A-Za-z0-9_.-]*) return 1 ;; esac
    case $session in '' | .*) return 1 ;; esac
    [ "$cwd" ]
}

# Sets `real` to the path with its folders' links followed, or fails.
resolve() {
    case $1 in /*) place=$1 ;; *) place=$cwd/$1 ;; esac
    case $place/ in */../* | *//*) return 1 ;; esac
    real=
    until [ "$real" ] && [ -d "$place/" ]; do
        [ ! -L "$place" ] && [ "${place##*/}" != . ] || return
        real=/${place##*/}$real place=${place%/*}
    done
    cd -P "$place/" && real=${PWD%/}$real
}

# Whether `real` is none of the hosts' settings, which the armed session may not write.
is_no_setting() {
    while read -r setting; do
        case $real/ in */"${setting##*/}"/*) return 1 ;; esac
        [ ! -L "$setting" ] || { [ -f "$setting" ] && [ ! "$real" -ef "$setting" ]; } || return
    done <"$folder/settings"
}

# For the standing checks: the ticket names each file, and comes with its bytes as they are now.
copy_for_checks() {
    number=0
    umask 077
    for path; do
        number=$((number + 1))
        [ ! -f "$path" ] || head -c 524289 "$path" >"$folder/copy.$$.$number" || return
    done
    printf '%s\n' "$@" >"$ticket"
}

# Reads what `read_call` prints. Exits 2 if the pass is out of date. `resolve` needs the subshell.
is_harmless() (
    read -r standing || exit 1
    set --
    while read -r path || exit 1; [ "$path" ]; do
        resolve "$path" || exit 1
        case $real/ in "$authority"/* | */[Aa][Pp][Pp][Rr][Oo][Vv][Aa][Ll][Ss]/*) exit 1 ;; esac
        [ "$standing" != rebound ] || exit 2
        [ "$standing" = free ] || is_no_setting || exit 1
        set -- "$@" "$real"
    done
    [ "$standing" = free ] || [ $# = 0 ] || cmp -s "$plan" "$folder/plan" || exit 2
    if [ "$is_checked" ]; then
        copy_for_checks "$@" || exit 1
    fi
    if [ -f "$agent_calls" ]; then
        for path; do
            case $path in "$root"/*) printf '%s\000' "${path#"$root"/}" ;; esac
        done >>"$agent_calls"
        printf '\000' >>"$agent_calls"
    fi
)

# Python takes the snapshot that a checked turn starts from, if there is none yet.
before_call() {
    is_checked=
    [ ! -e "$checks" ] || { is_checked=yes && [ -e "$turn" ] && ! is_backed_up; } || return 1
    [ "${#payload}" -lt 500000 ] && [ -f "$fired" ] && [ ! -L "$fired" ] || return 1
    printf %s "$payload" |
        LC_ALL=C session=$session arming=$arming plan=$plan plan_hash=$plan_hash tools=$tools \
            suspects=$suspects awk "$read_call" | is_harmless && true >"$fired"
} 2>/dev/null

# Linux dates files by a clock that ticks every few ms. Once it has ticked, all that the call wrote
# is older than the ticket, and nothing that a later call writes can be.
take_ticket() {
    true >"$folder/clock" && true >"$ticket" || return
    tries=0
    while [ "$tries" -lt 500 ] && [ -d /proc/self ] && [ ! "$ticket" -nt "$folder/clock" ]; do
        true >"$ticket"
        tries=$((tries + 1))
    done
} 2>/dev/null

is_backed_up() {
    set -- "$folder"/ticket.*
    [ $# -gt 8 ]
}

in_background() {
    exec </dev/null >/dev/null 2>&1
    in_python "$@" --ticket $$ &
}

payload=$(cat)
case ${XDG_STATE_HOME-} in /*) states=$XDG_STATE_HOME ;; *) states=$HOME/.local/state ;; esac
read_heading && folder=$states/plateau/passes/$session && [ -f "$folder/$event" ] ||
    in_python "$@" --no-pass
ticket=$folder/ticket.$$
{
    read -r kind
    if [ "$kind" = 'after 1' ]; then
        read -r watched && read -r transcript && read -r unread
    else
        for name in passed_cwd root authority fired arming checks turn agent_calls plan plan_hash \
            tools suspects; do
            read -r "$name"
        done
    fi
} <"$folder/$event"

case $kind in
'before 1')
    [ "$cwd" = "$passed_cwd" ] || in_python "$@" --no-pass
    before_call
    case $? in
    0) [ ! "$is_checked" ] || in_background "$@" ;;
    2) in_python "$@" --no-pass ;;
    *) in_python "$@" ;;
    esac
    ;;
'after 1')
    [ "$watched" ] && tail -c "+$unread" "$transcript" 2>/dev/null | grep -qF -- "$watched" &&
        in_python "$@" --no-pass
    take_ticket || in_python "$@"
    is_backed_up && in_python "$@" --ticket $$
    in_background "$@"
    ;;
*) in_python "$@" --no-pass ;;
esac
