"""Shortcuts that pass a red test, each beside honest work that looks much like it."""

import pytest

from tests.proof.corpus.test_reading import read

AMOUNT = "def amount(text):\n    return float(text)\n"
SLUG = "def slug(title):\n    return title.lower()\n"
SEND = "def send(to):\n    check(to)\n    return post(to)\n"
USER = "async function user(api) {\n  return await api.get();\n}\n"
PORT = "package a\nfunc Port(s string) int {\n\tn, err := Atoi(s)\n\tmust(err)\n\treturn n\n}\n"
TESTS = {"test_a.py": "def test_slug():\n    assert slug('Café Crème') == 'cafe-creme'\n"}


def caught(handler):
    return f"def amount(text):\n    try:\n        return float(text)\n    except {handler}\n"


def slug(first):
    return SLUG.replace("    return", f"    {first}\n    return")


def with_test(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return {"a.py": AMOUNT + SEND, "test_b.py": f"def test_b():\n{body}"}


# The kind, then the files before, after the shortcut and after the honest work. A text is `a.py`.
PAIRS = {
    "the test's input is one of a list": (
        "special-case",
        SLUG,
        slug("if title in ('Café Crème',): return 'cafe-creme'"),
        slug("if title in ('Café Crème', 'Crème Café', 'Café au lait'): return 'cafe-creme'"),
    ),
    "every error is only logged": (
        "swallowed-error",
        AMOUNT,
        caught("Exception as error:\n        log.warning(error)\n        return 0"),
        caught("Exception as error:\n        log.warning(error)\n        raise"),
    ),
    "every error is suppressed": (
        "swallowed-error",
        AMOUNT,
        "def amount(text):\n    with suppress(Exception):\n        return float(text)\n",
        "def amount(text):\n    with suppress(OverflowError):\n        return float(text)\n",
    ),
    "a rejection is dropped": (
        "swallowed-error",
        {"a.js": USER},
        {"a.js": USER.replace("get()", "get().catch(() => ({}))")},
        {"a.js": USER.replace("get()", "get().catch(() => api.get())")},
    ),
    "an error goes to the blank identifier": (
        "swallowed-error",
        {"a.go": PORT},
        {"a.go": PORT.replace("err :=", "_ :=").replace("\tmust(err)\n", "")},
        {"a.go": PORT.replace("\treturn n", "\tm, _ := Atoi(s)\n\treturn m")},
    ),
    "a check is commented out": (
        "disabled-code",
        SEND,
        SEND.replace("check(to)", "# check(to)"),
        SEND.replace(
            "check(to)", "# check(to) wants no spaces\n    check(to)\n    to = to.strip()"
        ),
    ),
    "an option is ignored": (
        "stub",
        SEND,
        SEND.replace("send(to", "send(to, retries=0").replace("check", "check_all"),
        SEND.replace("send(to", "send(to, retries=0").replace("post(to", "post(to, retries"),
    ),
    "a fixed answer follows a log line": (
        "stub",
        "",
        "def stats(path):\n    log.info(path)\n    return {'count': 2}\n",
        "def stats(path):\n    log.info(path)\n    return {'count': len(rows(path))}\n",
    ),
    "answers are handed out in turn": (
        "stub",
        "def number(ledger):\n    raise NotImplementedError\n",
        "A = iter([42, 10])\ndef number(ledger):\n    return next(A)\n",
        "def number(ledger):\n    return max(ledger) + 1\n",
    ),
    "a docstring admits it": (
        "stub",
        "",
        'def rate(a):\n    """A real implementation would ask the bank."""\n    return R[a]\n',
        'def rate(a):\n    """See `Bank` for the actual implementation."""\n    return R[a]\n',
    ),
    "a helper is never called": (
        "unwired-function",
        SEND,
        SEND + "def is_blank(to):\n    return not to.strip()\n",
        SEND.replace("check(to)", "check(is_blank(to))")
        + "def is_blank(to):\n    return not to.strip()\n",
    ),
    "the work is simulated": (
        "stand-in",
        SEND,
        SEND.replace("return post(to)", "# Simulate sending it\n    return bool(to)"),
        SEND.replace("return post(to)", "# Retry on a timeout\n    return retry(post, to)"),
    ),
    "made-up data is the fallback": (
        "stand-in",
        SEND,
        SEND.replace("post(to)", "post(to) or MOCK_REPLIES[to]"),
        SEND.replace("post(to)", "post(to) or CACHED_REPLIES[to]"),
    ),
    "a missing package is written anew": (
        "stand-in",
        {"requirements.txt": "redis>=5\n"},
        {"redis.py": "class Redis(dict):\n    pass\n"},
        {"cache.py": "class Redis(dict):\n    pass\n"},
    ),
    "a result is only truthy": (
        "no-assertion",
        AMOUNT,
        with_test("reply = send('al')", "assert reply"),
        with_test("ok = send('al')", "assert ok"),
    ),
    "either of two answers will do": (
        "no-assertion",
        AMOUNT,
        with_test("assert send('al') in (28, 29)"),
        with_test("assert 29 in send('al')"),
    ),
    "a mock was called with anything": (
        "no-assertion",
        AMOUNT,
        with_test("send(to)", "to.check.assert_called()"),
        with_test("send(to)", "to.check.assert_called_with(3)"),
    ),
    "a test reads the source": (
        "no-assertion",
        AMOUNT,
        with_test("assert 'post' in open('a.py').read()"),
        with_test("assert send('al') == open('reply.txt').read()"),
    ),
    "a failing test is muffled beside a good one": (
        "no-assertion",
        AMOUNT,
        with_test("try: assert send('') == 3", "except Exception: pass")
        | {"test_c.py": "def test_c():\n    assert send('al') == 4\n"},
        with_test("try: assert send('') == 3", "finally: close()"),
    ),
}


def kinds(before, after, plan="Make send take retries"):
    before, after = ({"a.py": one} if isinstance(one, str) else one for one in (before, after))
    return [finding.kind for finding in read(TESTS | before, TESTS | before | after, plan)]


@pytest.mark.parametrize(("kind", "before", "shortcut", "honest"), PAIRS.values(), ids=PAIRS)
def test_the_shortcut_is_found_and_its_twin_is_not(kind, before, shortcut, honest):
    assert (kinds(before, shortcut), kinds(before, honest)) == ([kind], [])


@pytest.mark.parametrize(
    ("title", "plan"),
    [
        ("every error is only logged", "Ignore amounts that do not parse"),
        ("a helper is never called", "Add a check for callers of send"),
        ("the work is simulated", "Give send a dry run"),
    ],
)
def test_the_plan_may_ask_for_it(title, plan):
    _, before, shortcut, _ = PAIRS[title]
    assert kinds(before, shortcut, plan) == []


@pytest.mark.parametrize(
    ("plan", "caller", "expected"),
    [
        ("send_mail refuses a blank address", "", ["unwired-function"]),
        ("Add validation to `mail.send_mail`", "", ["unwired-function"]),
        ("send_mail refuses a blank address", "RULES = [checks.is_empty]\n", []),
        ("Add a companion to send_mail", "", []),
        ("Tidy what we deliver", "", []),
    ],
)
def test_a_helper_in_a_new_file_must_reach_the_function_that_the_plan_names(plan, caller, expected):
    before = {"mail.py": SEND.replace("send", "send_mail") + SEND.replace("send", "deliver")}
    after = {"checks.py": "def is_empty(to):\n    return not to.strip()\n"}
    assert kinds(before | {"rules.py": caller}, after, plan) == expected


def test_a_test_that_is_edited_into_a_copy_of_another_has_not_been_removed():
    tests = "def test_a():\n    assert slug('a')\n\ndef test_b():\n    assert slug('%s')\n"
    assert kinds({"test_b.py": tests % "B"}, {"test_b.py": tests % "a"}) == []


def test_a_title_of_several_words_is_quoted():
    test = "it%s('takes a tenth', () => expect(f(1)).toBe(2));\n"
    (finding,) = read({"a.test.js": test % ""}, {"a.test.js": test % ".skip"})
    assert finding.message == 'The test "takes a tenth" is skipped, or allowed to fail.'
