import pytest

from plateau_core.clock import duration, iso_time, parse_time
from plateau_core.redact import MASK, mask_personal, redact
from plateau_core.text import clip, compact_number, inert, plain, without_colour

RANDOM = "Ab3" * 12
SECRETS = {
    "export ANTHROPIC_API_KEY={}": "sk-" + "ant-api03-" + RANDOM,
    "pushing with {}": "ghp" + "_" + RANDOM,
    "id {} used": "AKIA" + "ABCDEFGH12345678",
    "slack {}": "xox" + "b-1234-" + RANDOM,
    "jwt {}": "eyJ" + RANDOM + ".eyJ" + RANDOM + "." + RANDOM,
    "git clone https://me:{}@example.test/shop.git": "hunter@2",
    "https://{}@example.test/shop.git": RANDOM,
    "redis://:{}@localhost": "hunter2",
    "deploy --password {} now": "hunter",
    "deploy --api-key={}": "hunter",
    "DB_PASSWORD={} make": "hunter",
    "PGPASSWORD='{}' psql": "two words",
    '{{"client_secret": "{}"}}': "hunter",
    '{{\\"password\\": \\"{}\\"}}': "hunter",
    "PASS={} run": "hunter2abc",
    "STRIPE_KEY='{}'": "hunter2abc",
    "AccountName=a;AccountKey={};": "hunter2abc==",
    "Server=db;Uid=sa;Pwd={};": "hunter",
    "/blob?sv=1&sig={}": "hunter2abc",
    "-H 'Cookie: session={}; a=b'": "hunter",
    "keytool -password {}": "hunter",
    "redis-cli -h localhost -a {} ping": "hunter",
    "openssl rsa -passin pass:{}": "hunter",
    "aws configure set aws_secret_access_key {}": "hunter2abc",
    "npm config set _authToken {}": "hunter2abc",
    "my password is {}": "hunter2abc",
    "password: {}": "hunter22",
    'const SECRET: &str = "{}";': "hunter",
    "API_KEY: str = '{}'": "hunter",
    'const apiKey string = "{}"': "hunter",
    '#define API_KEY "{}"': "hunter2abc",
    '@api_key "{}"': "hunter2abc",
    'os.Setenv("API_TOKEN", "{}")': "hunter2abc",
    'user.setPassword("{}");': "hunter2abc",
    "<password>{}</password>": "hunter2abc",
    "ENV API_TOKEN {}": "hunter",
    "machine example.test login me password {}": "hunter",
    "echo {} | docker login --password-stdin": "hunter",
    "gh secret set DEPLOY --body {}": "hunter",
    "curl -H 'Authorization: Bearer {}' localhost": "abcdefgh",
    "curl -s -u me:{} localhost": "hunter",
    "mysql -u root -p{} shop": "hunter",
    "/items?access_token={}&page=2": RANDOM,
    "-----BEGIN RSA " + "PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----": RANDOM,
    "-----BEGIN " + "PRIVATE KEY-----\n{}": RANDOM,
}


@pytest.mark.parametrize(("template", "secret"), SECRETS.items())
def test_secrets_are_masked_once(template, secret):
    masked = redact(template.format(secret))
    assert secret not in masked
    assert MASK in masked
    assert redact(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "git show 4b09e779b471eed2f545e601793e9444bb76f5fa",
        "def check_password(password: str, token: Token) -> bool:",
        "SORT_KEY=created_at; the token is expired; 3 passed",
        "token = next_token(stream)",
        'parseToken(base64Value); fields = ("token", "expires_at"); List<Token>sorted',
        "if token == expected: max_tokens=4096",
        "API_KEY=$API_KEY make; TOKEN=${TOKEN}",
        "task-runner-with-a-very-long-name-2 and sk-learn-is-a-library-for-python",
        "git@example.test:shop.git http://localhost:8000/a@b",
        "the secret: nobody knows; mkdir -p build",
        "tests/test_token.py::test_refresh_token PASSED",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize("unit", ["token", "sk-", "://", "curl ", "eyJ", "a@", "--", "password= "])
def test_long_lines_do_not_hang(unit):
    assert mask_personal(redact(unit * 100_000 + " end")).endswith(("end", MASK))


def test_personal_data_is_masked(home):
    text = f"{home}/shop /home/ann/x /Users/bob ann@example.test git@example.test:a src/home/page"
    assert mask_personal(text) == "~/shop ~/x ~ [email] git@example.test:a src/home/page"


def test_nothing_that_a_terminal_obeys_survives():
    assert plain("a\x1b]0;x\x07\x9b\u202e\ud800\tb\r\n") == "a�]0;x���?\tb\n"
    assert without_colour("\x1b[31mred\x1b[0m") == "red"


@pytest.mark.parametrize("tag", ["</plateau_index>", "< / PLATEAU_handoff>", "<system-reminder>"])
def test_quoted_text_cannot_close_a_block(tag):
    assert inert(f"list<int> {tag}") == f"list<int> ‹{tag[1:]}"


def test_short_forms():
    assert clip("one  two\nthree", 9) == "one two…"
    numbers = [950, 6400, 142_000, 999_900, -31_000]
    assert [compact_number(n) for n in numbers] == ["950", "6.4k", "142k", "1M", "-31k"]
    assert [duration(s) for s in (0.42, 12, 200, 90_000)] == ["0.4s", "12s", "3m", "1d"]
    assert iso_time(parse_time("2026-01-31T18:05:00+09:00")) == "2026-01-31T09:05:00Z"
    assert parse_time("yesterday") is None
