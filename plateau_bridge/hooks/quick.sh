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

# The three awk programs below run as one. Wherever it exits, Python decides. In their text, \001
# stands for a backslash, \002 for a double quote and \003 for anything that is not ASCII.

# Splits a command line as plateau_core/shell/parser.py does, if it keeps to the common syntax.
# `input` gathers all the text that the line feeds to its programs.
parse_line='
function take(pattern) {
    if (!match(rest, pattern)) return 0
    if (++pieces > 1000) exit
    taken = substr(rest, 1, RLENGTH)
    rest = substr(rest, RLENGTH + 1)
    return 1
}
function read_line(line) {
    if (length(line) > 20000 || line ~ /\\u00[0-7]|\\\//) exit
    gsub(/\\n/, "\n", line)
    gsub(/\\t/, "\t", line)
    gsub(/\\u....|\\[bfr]|[^\001\002\t\n -~]/, "\003", line)
    rest = line "\n"
    read_commands(0)
    if (has_shell && input != "" || has_code && (code input) ~ ENVIRON["suspect_code"]) exit
}
function read_commands(depth,    words, count, word) {
    while (rest != "") {
        if (take("^([ \t]|\001\n)+|^#[^\n]*")) continue
        if (take("^(&>>?|[0-9]?(<<[<-]?|>[>|&]?|<[&>]?))")) read_redirection(taken, depth)
        else if (take("^[;&|()\n]")) {
            if (taken == "(") note_group(depth)
            if (count) end_command(words, count, depth)
            count = 0
            if (taken == "\n" && ending != "") read_document()
            if (taken == ")" && depth) return
        } else {
            word = read_word(depth)
            if (word == (count ? "{" : "case")) exit
            if (word ~ ASSIGNMENT || word == "export") has_assigned = 1
            if (!count && (word ~ KEYWORD || word == "[[")) note_group(depth)
            if (count || (word !~ KEYWORD && word !~ ASSIGNMENT)) words[++count] = word
        }
    }
    if (depth || count) exit
}
function note_group(depth) {
    if (depth || rest ~ /^[(]/) exit
    has_grouped = 1
}
# Less its quotes. A variable stays as it is written, and a substitution becomes `$()`.
function read_word(depth,    word, is_quoted) {
    while (is_quoted || rest !~ /^[ \t\n;&|)<>]/) {
        if (take("^\002")) is_quoted = !is_quoted
        else if (take("^\001\n")) continue
        else if (take(is_quoted ? "^\001[\001\002$`]" : "^\001.")) word = word substr(taken, 2)
        else if (!is_quoted && take("^\047[^\047]*\047")) word = word substr(taken, 2, RLENGTH - 2)
        else if (depth < 8 && take("^[$][(]")) {
            read_commands(depth + 1)
            word = word "$()"
        } else if (take(is_quoted ? QUOTED_TEXT : BARE_TEXT)) word = word taken
        else if (rest !~ /^[$][\047{(]/ && take("^[$]")) word = word taken
        else exit
    }
    if ((word "/") ~ (has_assigned ? "^~/" : "^(~|[$]HOME)/") && ENVIRON["HOME"] ~ /^\//)
        return ENVIRON["HOME"] substr(word, word ~ /^~/ ? 2 : 6)
    return word ""
}
function read_redirection(operator, depth,    is_quoted, target) {
    take("^[ \t]+")
    is_quoted = rest ~ /^[\047\002]/
    target = read_word(depth)
    if (operator ~ /<<</) input = input " " target
    else if (operator ~ /<</) {
        if (ending != "" || target !~ /^[A-Za-z_]+$/) exit
        ending = target
        is_literal = is_quoted
    } else if (operator ~ />/ && !(operator ~ /&$/ && target ~ /^([0-9]+|-)$/)) write_word(target)
}
function read_document(    body) {
    body = substr(rest, 1, index(rest, ending) - 1)
    if (!index(rest, ending) || ("\n" body) !~ /\n$/ || (!is_literal && body ~ /[$][(]|`/)) exit
    rest = substr(rest, length(body) + 1)
    if (!take("^" ending "\n")) exit
    input = input " " body
    ending = ""
}
function end_command(words, count, depth,    i) {
    if (words[1] ~ /[$\003]/) exit
    if (words[1] ~ /^(cd|pushd)$/ && count > 1) move(depth || has_grouped ? "" : words[count])
    if (words[1] ~ /^(echo|printf)$/ && taken == "|")
        for (i = 2; i <= count; i++) input = input " " words[i]
    read_program(words, 1, count)
}
function move(place) {
    if (place !~ /^[^~]/ || place ~ VARIABLE || length(folder place) > 1000) is_lost = 1
    sub(/\/$/, "", place)
    folder = (place "/") ~ /^\// ? place "/" : folder place "/"
}
BEGIN {
    KEYWORD = "^([!{}]|if|then|elif|else|fi|while|until|for|select|do|done|esac)$"
    ASSIGNMENT = "^[A-Za-z_][A-Za-z0-9_]*[+]?="
    VARIABLE = "[$][A-Za-z0-9_{(\003]"
    BARE_TEXT = "^[^ \t\n;&|()<>$`\047\001\002\003]+|^[$][{][-A-Za-z0-9_:#%/.*]*[}]"
    QUOTED_TEXT = "^[^$`\001\002]+|^\001|^[$][\047{]"
}'

# Names every file that effects.py would name for a command, by the kinds that it gives programs.
find_effects='
function kinds_of(name) {
    sub(/.*\//, "", name)
    sub(/[0-9.]+$/, "", name)
    return name in kinds ? kinds[name] : ""
}
function read_program(words, first, last,    kind, i) {
    kind = kinds_of(words[first])
    if (kind ~ /other/) exit
    if (kind ~ /wrapper/ && first == 1) read_wrapped(words, last)
    if (kind ~ /shell/) has_shell = 1
    if (kind ~ /code/) has_code = 1
    for (i = first + 1; kind != "" && i <= last; i++) {
        if (kind ~ /code/) code = code " " words[i]
        if (kind ~ /shell/ && words[i] ~ /[ $]|^plateau$/) exit
        if (kind ~ /find/ && (words[i] ~ /^-delete$|[$]/ || kinds_of(words[i]) ~ /every/)) exit
        if (kind ~ /edits|output/ && words[i] ~ ("^(-.*)?" VARIABLE)) exit
        if (kind ~ /edits/ && words[i] ~ /^--in-place|^-[Ernpl0]*i/) is_in_place = 1
        if (kind == "output" words[i] && i < last) write_operand(words[i + 1])
    }
    if (kind ~ /every/ || is_in_place) write_operands(words, first + 1, last, is_in_place)
    if (kind ~ /last/) read_copy(words, first + 1, last, kind ~ /moves/)
    if (kind ~ /git/) read_git(words, first + 1, last)
    is_in_place = 0
}
# Any word may be the program that a wrapper runs.
function read_wrapped(words, last,    i, kind, so_far) {
    if (last > 50) exit
    for (i = 1; i <= last; i++) {
        kind = kinds_of(words[i])
        if (words[i] ~ VARIABLE || words[i] ~ /^-[^-]*S|^--split-string/) exit
        if (so_far ~ /hides-c/ && words[i] == "-c" || so_far ~ /xargs/ && kind != "") exit
        if (i > 1 && words[i] != "install") read_program(words, i, last)
        so_far = so_far " " kind
    }
}
function read_git(words, i, last,    verb) {
    for (; i < last && words[i] ~ /^-[^$]*$/; i += words[i] ~ /^-[Cc]$/ ? 2 : 1)
        if (words[i] == "-C") verb = "elsewhere "
    if (i > last) return
    verb = verb words[i]
    if (words[i] !~ /^[^$]+$/ || verb ~ /clean$| (checkout|restore|mv|rm)$/) exit
    if (verb ~ /^(checkout|restore|mv|rm)$/) write_operands(words, i + 1, last, 0)
    while (verb ~ /stash$/ && ++i <= last)
        if (words[i] ~ /^-[A-Za-z]*a|^--al|[$]/) exit
}
# The last operand is the new file, or the folder that gets it.
function read_copy(words, first, last, is_move,    i, name) {
    if (words[last] !~ /^[^-]/) exit
    for (i = first; i < last; i++) {
        if (words[i] ~ /^-t$|[$]/) exit
        name = words[i]
        sub(/.*\//, "", name)
        if (words[i] ~ /^[^-]/) write_operand(words[last] (words[last] ~ /\/$/ ? "" : "/") name)
    }
    write_operands(words, is_move ? first : last, last, 0)
}
function write_operands(words, i, last, skipped) {
    for (; i <= last; i++)
        if (words[i] ~ ("^(-.*)?" VARIABLE) || words[i] ~ /^--(staged|cached)$/) exit
        else if (words[i] ~ /^[^-]/ && skipped-- <= 0) write_operand(words[i])
}
# The standing checks read the command after it has begun, when its operands may have changed.
function write_operand(path) {
    if (ENVIRON["is_checked"] && path != "/dev/null") exit
    write_word(path)
}
function write_word(path) {
    if (path == "/dev/null") return
    sub(/\/$/, "", path)
    if (path !~ /^[^~]/ || (path !~ /^\// && is_lost)) exit
    if (path !~ /^\//) path = folder path
    if (path ~ /[$?\t\n\003]/) exit
    write(path)
}'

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
    if (path !~ /^\// && is_lost) exit
    print path
}
function read_patch(patch,    lines, count, i) {
    count = split(patch, lines, /\\n/)
    for (i = 1; i <= count; i++)
        if (match(lines[i], /[*][*][*][^:]*: */)) write(substr(lines[i], RSTART + RLENGTH))
}
{ json = json $0 }
END {
    while ((getline line < ENVIRON["arming"]) > 0) arming = arming line
    is_bound = index(arming, "\"" ENVIRON["plan"] "\"") && index(arming, ENVIRON["plan_hash"])
    print (!index(arming, ENVIRON["session"]) ? "free" : is_bound ? "held" : "rebound")
    gsub(/\\\\/, "\001", json)
    gsub(/\\"/, "\002", json)
    for (i = split(ENVIRON["programs"], pairs, /[:;]/); i > 1; i -= 2)
        kinds[pairs[i - 1]] = pairs[i]
    name = value("tool_name")
    for (i = split(ENVIRON["tools"], tools, ";"); i; i--) {
        if (split(tools[i], tool, ",") < 4 || tool[1] != name) continue
        is_lost = tool[4] != "" && index(json, "\"" tool[4] "\"")
        if (tool[3] == "command") read_line(value(tool[2]))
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

# Whether the folder `real` may be removed, with all that is in it.
holds_nothing_guarded() {
    case $authority/ in "$real"/*) return 1 ;; esac
    case $root/docs/working/ in "$real"/*) return 1 ;; esac
    case $real in "$root"/docs/working/*) return 1 ;; esac
    [ "$standing" = free ]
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
        [ ! -d "$real" ] || holds_nothing_guarded || exit 1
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
            programs=$programs suspect_code=$suspect_code is_checked=$is_checked \
            awk "$parse_line$find_effects$read_call" | is_harmless && true >"$fired"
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
            tools programs suspect_code; do
            read -r "$name"
        done
    fi
} <"$folder/$event"

case $kind in
'before 2')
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
