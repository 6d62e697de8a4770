"""Made-up command lines, sound and broken, on which `quick.sh` and the guard might disagree."""

import random

from plateau_bridge.hooks.effects import program_kinds

_PATHS = (
    *("a.txt", "src", "src/", "src/b.py", "./c", "'d e'", "new/f", "'g&1'", "~/h", "$HOME/i") * 3,
    *(".", "..", "/", "/dev/null", "~", "s*", "é", "$R", "''", "-", "README.md", "docs", ".claude"),
    *("docs/working/TASK-0001", "docs/working/TASK-0001/approvals", "approvals/c3.json"),
    *("link-to-record", "link-to-record/x", "~/.local", ".claude/settings.local.json"),
)
_WORDS = (
    *("-i", "-o", "-O", "-d", "-t", "-c", "-C", "-S", "-a", "-m", "-rf", "-xdf", "--", "-delete"),
    *("--staged", "--all", "$I", "-$I", "5", "run", "exec", "approve", "plateau", "rm", "{", "]]"),
    *("checkout", "restore", "stash", "clean", "mv", "'rm a.txt'", '"touch src/j"', "A=1"),
    *(""" "open('link-to-record/x', 'w')" """, "'a > b'", '"$(pwd)"', "${A:-rm}", "\\;", "#"),
)
_USUAL = ("git", "git", "cd", "cd", "echo", "rm", "cp", "sed", "sh", "python3", "env", "timeout")
_ODD = ("ls", "cat", "export", "$R", "/bin/rm", "r''m", "\\rm", "A=rm", "HOME=src", "[[", "time")
_JOINS = ("{}; {}", "{} && {}", "{} | {}", "{}\n{}", "{} & {}", "{} \\\n || {}", "{} # {}")
_FRAMES = (
    *("({}); {}", "{{ {}; }} > k; {}", "if {}; then {}; fi", "for A in a; do {}; done > l; {}"),
    *('echo "$({})" {}', "A=$({}) {}", "echo `{}` {}", "f() {{ {}; }}; {}", "! {}; {}"),
    *("{} <<EOF\n{}\nEOF\n", "{} <<'EOF'\n{}\nEOF\n", "cat <<EOF\n$({})\nEOF\n{}", '{} <<< "{}"'),
    *("echo \"$(cat <<'EOF'\n{}\nEOF\n)\"; {}", "echo '{}' | {}", "case a in a) {};; esac; {}"),
    *("(( a << b )); {}\n{}\nb", "A=({}) {}", "diff <({}) x; {}", "[[ a && {} ]]; {}"),
)
_REDIRECTIONS = (">", "> ", ">>", "2>", "&>", ">|", ">&", "<", "<>", "2>&1 >")
_NOISE = (*"'\"\\`$(){}<>|&;#=~ \t\n\r", "\N{NO-BREAK SPACE}", "\\\n", "$(", "${", "$'", "EOF")


def generated(count, seed):
    draw, programs = random.Random(seed), sorted(program_kinds())

    def command():
        words = [draw.choice(draw.choice((_USUAL, _USUAL, _ODD, programs)))]
        for _ in range(draw.randrange(4)):
            words.append(draw.choice(draw.choice((_PATHS, _PATHS, _WORDS, _WORDS, _USUAL))))
        if draw.random() < 0.25:
            redirection = draw.choice(_REDIRECTIONS) + draw.choice(_PATHS)
            words.insert(draw.randrange(len(words) + 1), redirection)
        return " ".join(words)

    def line(depth):
        if depth == 0 or draw.random() < 0.3:
            return command()
        return draw.choice(draw.choice((_JOINS, _FRAMES))).format(line(depth - 1), line(depth - 1))

    def damaged(text):
        while draw.random() < 0.3:
            at = draw.randrange(len(text) + 1)
            text = text[:at] + draw.choice(_NOISE) + text[at + draw.randrange(2) :]
        return text

    return [damaged(line(draw.choice((0, 1, 1, 2)))) for _ in range(count)]
