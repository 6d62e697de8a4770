"""Made-up tokens are put together here, so that no scanner takes this file for a leak."""

import pytest

from plateau_core.redact import MASK, cues, mask_personal, redact
from plateau_core.redact.runs import Runs

RANDOM = "Ab3" * 12
HEX = "0f3a" * 10
GITHUB = "ghp" + "_" + RANDOM
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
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
    # A suffix on the name.
    "DB_PASSWORD_PROD={}": "hunter",
    "API_KEY_2: {}": "hunter",
    "export GITHUB_TOKEN_READONLY='{}'": "hunter",
    '"passwordProd": "{}"': RANDOM,
    "secret_key_base: {}": HEX,
    # A value that looks like code or a placeholder.
    "PASSWORD={}": "$3cr3t!x",
    "DB_PASS={}": "pa(ss)wo[rd",
    "ADMIN_PASSWORD={}": "ab&cd;ef,gh",
    "SMTP_PASSWORD='{}'": "%x9<k{q",
    "ROOT_PASSWORD={}": "{x9!kq7",
    "db:\n  password: {}\n": "bluefish",
    "[client]\npassword = {}\n": "bluefish",
    "spring.datasource.password={}": "Tr0ub(4dor",
    "  POSTGRES_PASSWORD: {}": "Correct_Horse",
    "${{DB_PASSWORD:-{}}}": "hunter",
    'os.getenv("DB_PASSWORD", "{}")': "hunter",
    "process.env.JWT_SECRET || '{}'": RANDOM,
    # Punctuation in an address's password.
    "postgres://app:{}@db:5432/shop": "p/a#s?s",
    "amqp://app:{}@queue": "p@s/s:w'd",
    "smtp://ann@example.test:{}@mail.example.test": "$3cr3t!",
    "app:{}@tcp(db:3306)/shop": "hunter",
    "sqlplus scott/{}@orcl": "hunter",
    # A token straight after something else.
    "\x1b[32m{}\x1b[0m": GITHUB,
    "\\u001b[1;32m{}": GITHUB,
    '"first\\n{}"': GITHUB,
    "next=%2Fa%3Fb%3D{}": GITHUB,
    "--with-{}": GITHUB,
    "鍵は{}です": GITHUB,
    "\x1b[31mPASSWORD\x1b[m\x1b[K={}": "hunter",
    "İİİİ PASSWORD={}": "hunter",
    # Common files.
    "APP_KEY=base64:{}": RANDOM + "+/x=",
    '{{"auths": {{"r.example.test": {{"auth": "{}"}}}}}}': "YW5uOmh1bnRlcjI=",
    "    client-key-data: {}": RANDOM,
    "- name: DB_PASSWORD\n  value: {}": "hunter",
    "    11\t- name: API_TOKEN\n    12\t  value: '{}'": "hunter",
    '{{"name": "DB_PASSWORD", "value": "{}"}}': "hunter",
    '<add key="ApiKey" value="{}" />': "hunter",
    "data:\n  dsn: {}\nkind: Secret\n": "aHVudGVy",
    "ParameterKey=DbPassword,ParameterValue={}": "hunter",
    "db_password_prod={}": "hunter",
    "  password: {}\n": "BlueFish",
    'PASSPHRASE="{}"': "my secret phrase",
    "backup --pass {}": "hunter",
    "client_secret={} next": "top.secret_key",
    "password: |\n  {}\n": "hunter",
    "define('DB_PASSWORD', '{}');": "hunter",
    "//registry.example.test/:_auth={}": "YW5uOmh1bnRlcjI=",
    "db.example.test:5432:shop:app:{}": "hunter",
    "machine example.test\n  login me\n  password {}\n": "hunter",
    "requirepass {}": "hunter",
    "CREATE USER app IDENTIFIED BY '{}';": "hunter",
    "ALTER ROLE app WITH PASSWORD '{}';": "hunter",
    # Clients' flags.
    "mongosh -u app -p {} shop": "hunter",
    "mariadb-dump -u app \\\n  -p{} shop": "hunter",
    "sqlcmd -S db -U sa -P '{}'": "two words",
    "az login --service-principal -u app -p {}": "hunter",
    "az storage blob list --account-key {}": RANDOM,
    "aws rds create-db-instance --master-user-password {}": "hunter",
    "aws ssm put-parameter --name db --value {}": "hunter",
    "kubectl create secret generic db --from-literal=password={}": "hunter",
    "ldapsearch -D cn=admin -w {}": "hunter",
    "keytool -list -storepass {}": "hunter",
    "htpasswd -bc .htpasswd ann {}": "hunter",
    "ssh-keygen -t ed25519 -N '{}' -f key": "hunter",
    "rabbitmqctl add_user ann {}": "hunter",
    "mc alias set s3 http://minio admin {}": "hunter",
    "sshpass -p {} ssh db": "hunter",
    "echo {} | sudo -S true": "hunter",
    # As people tell them in a request, and agents in a report.
    "my api key is {}, use it": HEX,
    "API key: {}": "hunter2abc",
    "the password for the staging db is {}.": "Summer2024!",
    "Here is the token:\n\n{}\n": HEX,
    "- **Password:** `{}`": "hunter2abc",
    "**Client secret**: {}": "hunter2abc",
    "set `DB_PASSWORD` to `{}`": "hunter2abc",
    "| DB password | {} |": "hunter2abc",
    "AWS Secret Access Key [None]: {}": RANDOM,
    "Unseal Key 1: {}": RANDOM,
    "A temporary password is generated for root@localhost: {}": "hunter2abc",
    "user: ann pw: {}": "hunter2abc",
    "log in with admin / {} and look": "Tr0ub4dor&3",
    "requests.get(url, auth=('ann', '{}'))": "hunter",
    # Like an argument, or like a map's key.
    "password={},": "top.secret",
    "user=ann, password={}, host=db": "top.secret",
    "Try password={}.": "bluefish",
    "(password={})": "bluefish",
    "login failed (user=ann, token={}).": "bluefish",
    "User[name=ann, password={}]": "bluefish",
    "{{user=ann, api_key={}}}": "bluefish",
    "STRIPE_KEY={}": "Hunter_22",
    'MAPS_KEY="{}"': "hunter-22x",
    # Vendors, and one that no table lists.
    "gitlab {}": "gl" + "rt-" + RANDOM,
    "vault {}": "hv" + "s." + RANDOM,
    "ocean {}": "dop" + "_v1_" + HEX,
    "telegram /bot{}/send": "123456789:" + "AA" + RANDOM,
    "entra {}": "abc8" + "Q~" + RANDOM,
    "new vendor {}": "acme_" + "live_" + "Zq7" * 12,
}


@pytest.mark.parametrize(("template", "secret"), SECRETS.items())
def test_secrets_are_masked_once(template, secret):
    masked = redact(template.format(secret))
    assert secret[:4] not in masked and secret[-4:] not in masked
    assert MASK in masked
    assert redact(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "git show 4b09e779b471eed2f545e601793e9444bb76f5fa",
        "def check_password(password: str, token: Token) -> bool:",
        "SORT_KEY=created_at; the token is expired; 3 passed",
        "token = next_token(stream)",
        "connect(password=password); connect(password=args.word); connect(token=api_token)",
        'parseToken(base64Value); fields = ("token", "expires_at"); List<Token>sorted',
        "if token == expected: max_tokens=4096",
        "API_KEY=$API_KEY make; TOKEN=${TOKEN}",
        "task-runner-with-a-very-long-name-2 and sk-learn-is-a-library-for-python",
        "git@example.test:shop.git http://localhost:8000/a@b",
        "the secret: nobody knows; mkdir -p build",
        "tests/test_token.py::test_refresh_token PASSED",
        "--- PASS: TestColor256Fallback (0.00s)",
        'echo "${TOKEN:0:20}"; OpenKeyEx = win32api.RegOpenKeyEx',
        "AFRIAADkXAADwEgAAChAAAHUSAAC/EAAAoBUAACMUAACJEgAAixQAAE0VAADUEQAAzxQ",
        "token, value = get_word(value)\nreturn token\nvalue = rest",
        "// acts like s.ReadUint16LengthPrefixed, but",
        "connect(\n    password=args.password,\n)\nISSUE_KEY=SHOP-1234",
        "The API key is stored in src/auth0.ts, and the token for staging is `STAGING_TOKEN_2`.",
        "def sign(key: Ed25519PrivateKey | Ed448PrivateKey): ssh-keygen -N '' -f key",
        "| Password | required |\n**Token:** see oauth2.md",
        "SyntaxError: Unexpected token: 'else'",
        "TOKEN_URL=https://example.test/v2 PASSWORD_MIN_LENGTH=12 API_KEY_FILE=key.txt",
        "connect(password=password, token=self.token)",
        "interface Login {\n  password: string\n  token: accessToken,\n}",
        'fetch(url, { credentials: "include" })',
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: db-password",
        "password: ${{ secrets.DB }} TOKEN=<your token> SECRET=%s API_KEY=...",
        "docker run --name mysql -p 3306:3306 mysql; docker run --name mongo -p 27017:27017 mongo",
        "https://registry.example.test:8443/@scope/name postgres://app:${PASSWORD}@db",
        f"toolu_01{RANDOM[:22]} sha512-{RANDOM}== cache_key={HEX} resp_{HEX}",
        "re_compile_every_pattern_once hf_hub_download_with_retries npm_config_user_agent",
        f"if line == '{BEGIN}':\n    return True",
        "\x1b[32m3 passed\x1b[0m",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_cues_that_overlap_are_all_found_however_much_has_been_read():
    finder, text = cues.Cues(["sk-", "csk-", "k-1", "zip", "unzip", "absent"]), "unzip csk-1"
    for _ in range(3):
        assert finder.found_in(text) == {"sk-", "csk-", "k-1", "zip", "unzip"}
        assert finder.found_in("x" * 150_000) == set()


def test_long_runs_are_found_whole_at_either_end_and_short_ones_are_not():
    assert Runs(b"_", 4).spans(b"ab_cd-abc a_c?1234") == [(0, 5), (14, 18)]


@pytest.mark.parametrize("before", ["", "é→ ", "x" * 40 + " ", "x" * 40 + "→", "really?"])
def test_an_unlisted_token_is_masked_wherever_it_stands(before):
    token = "acme_" + "Xk3" * 12
    assert redact(f"{before}{token}?{token}") == f"{before}{MASK}?{MASK}"


def test_secrets_are_masked_after_words_that_end_with_no_space():
    for template, secret in SECRETS.items():
        if not template.startswith("data:"):  # YAML, whose key that would change
            assert secret[-4:] not in redact("请用" + template.format(secret)), template


@pytest.mark.parametrize("token", [GITHUB, "AKIA" + "ABCDEFGH12345678", "acme_" + "Xk3" * 12])
def test_a_token_is_masked_in_the_middle_of_such_words(token):
    assert redact(f"キーは{token}です") == f"キーは{MASK}です"


@pytest.mark.parametrize(
    "template", ["password\uff1a{}", "API_KEY\uff1d{}", "password = “{}”", "token\u00a0=\u00a0{}"]
)
def test_a_named_secret_is_masked_behind_typeset_marks(template):
    masked = redact(template.format("hunter2abc"))
    assert masked == template.replace("“{}”", "{}").format(MASK) == redact(masked)


def test_secrets_are_masked_in_a_process_that_has_read_much():
    redact("some_very_long_name_1 " * 20_000)
    for template, secret in SECRETS.items():
        assert secret[-4:] not in redact(f"é→\udc80\n{template.format(secret)}")


def test_a_key_that_is_never_closed_ends_with_its_base64():
    after = f"\ncommit {HEX}\nFAILED tests/test_cart.py::test_total\n"
    assert redact(f"{BEGIN}\n{RANDOM}\n{RANDOM}{after}") == MASK + after


@pytest.mark.parametrize("margin", ["", "    12\t", "+", "deploy/keys/server.pem:12:"])
@pytest.mark.parametrize("first", [0, 4])
def test_a_key_is_masked_behind_any_margin_and_without_its_head(margin, first):
    lines = [
        BEGIN,
        "Proc-Type: 4,ENCRYPTED",
        f"DEK-Info: AES,{HEX}",
        "",
        RANDOM,
        RANDOM,
        "Zq==",
        END,
    ]
    text = "".join(f"{margin}{line}\n" for line in lines[first:])
    masked = redact(f"before\n{text}after")
    assert masked.startswith("before\n") and masked.endswith(f"{MASK}\nafter")
    assert "Ab3" not in masked and "Zq" not in masked


def test_what_follows_a_secret_is_kept():
    assert redact("/a?token=abc123&page=2") == f"/a?token={MASK}&page=2"
    assert redact("Password=abc;Server=db") == f"Password={MASK};Server=db"
    assert redact(r"{\"secret\": \"abc\"}") == rf"{{\"secret\": \"{MASK}\"}}"


@pytest.mark.parametrize(
    "unit",
    [
        *(
            "token",
            "sk-",
            "://",
            "://a:@",
            "curl -u",
            "eyJ",
            "a@",
            "--",
            "password= ",
            "key=",
            "a_",
        ),
        *("key for a ", "password is ", "login: a / ", "auth=('a', '"),
        *("token='", "mysql -", "hvs.", f"{BEGIN}\n", f"{END}\n", "login password ", "a:@tcp"),
    ],
)
def test_long_lines_do_not_hang(unit):
    assert mask_personal(redact(unit * (200_000 // len(unit)) + "\nthe end")).endswith("the end")


def test_personal_data_is_masked(home):
    text = f"{home}/shop /home/ann/x /Users/bob ann@example.test git@example.test:a src/home/page"
    assert mask_personal(text) == "~/shop ~/x ~ [email] git@example.test:a src/home/page"
