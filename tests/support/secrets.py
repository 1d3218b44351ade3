"""Invented secrets, in the shapes in which logs show them."""
import base64
import collections
import string
import textwrap

# `text` may have several lines. No output may hold a long piece of any of `secrets`.
Planted = collections.namedtuple("Planted", "text secrets")

ALPHANUMERIC = string.ascii_letters + string.digits
PIECE = 8

# Lines with a place for any password.
FORMS = r"""
fatal: unable to access 'https://ci:{}@git.example.com/acme/dep.git/': Could not resolve host
Cloning from https://me@example.com:{}@git.example.com/dep.git
pip install --index-url https://ci:a/{}@packages.example.com/simple numpy
DATABASE_URL=postgres://app:{}@db:5432/app
remote is https://{}@git.example.com/acme/dep.git
GET https://files.example.com/sdk.tar?token={}&v=2
GET https://files.example.com/sdk.tar?X-Amz-Expires=60&X-Amz-Signature={}
GET https://files.example.com/sdk.tar?sv=2022&sig={}: 403
POST https://hooks.slack.com/services/T0000/B0000/{}
curl -H "Authorization: Bearer {}" -o sdk.tar https://files.example.com/sdk.tar
> authorization: Basic {}
git -c http.extraheader="AUTHORIZATION: basic {}" fetch
headers: {{'Authorization': 'token {}'}}
curl --header 'PRIVATE-TOKEN: {}' https://git.example.com
> X-Api-Key: {}
> Cookie: session={}; theme=dark
+ export AWS_SECRET_ACCESS_KEY={}
+ export 'DB_PASSWORD=two {}'
++ SIGNING_KEY='{} x'
declare -x NPM_TOKEN="{}"
set "NEXUS_PSW={}"
$env:DEPLOY_TOKEN = "{}"
PGPASSWORD={} psql -h db
GPG_PASSPHRASE=correct horse {}
//registry.example.com/:_authToken={}
Server=db;Uid=app;Pwd={};
cmake -B build -DARTIFACTORY_TOKEN:STRING={} -DWITH_GPU=ON
-- SENTRY_AUTH_TOKEN: {}
/usr/bin/c++ -DAPI_KEY=\"{}\" -o a.o
msbuild /p:CertificatePassword={} app.sln
+ ./sign.sh --password {} app.bin
./upload --api-key={} app.bin
./upload --client-secret "{} x" app.bin
Command '['upload', '--token', '{}', 'app.bin']' returned 1
jarsigner -storepass {} app.jar
curl -u ci:{} https://files.example.com
docker login -u ci -p {} registry.example.com
sshpass -p '{}' scp app.bin host:
signtool.exe sign /f key.pfx /p {} app.exe
mysql -h db -p{} app
openssl pkcs12 -passin pass:{} -in key.p12
machine git.example.com login ci password {}
::add-mask::{}
{{"user": "ci", "password": "{}"}}
body="{{\"access_token\":\"{}\"}}"
{{'clientSecret': '{}'}}
    GITHUB_TOKEN: {}
  - password: "{}"
aws_secret_access_key = {}
<password>{}</password>
logging in with password: {} as ci
   12 | const char *api_token = "{}";
    1 | #define API_TOKEN "{}"
""".strip("\n").split("\n")

# Lines that only look as if they held a secret.
READABLE = r"""
   12 |     token = next();
   13 |     int token=end, password=other;
   14 |     const char *token = "identifier";
   15 |     if (secret == 0x12345678) return password;
   16 |     Token token = kUtf8Literal;
   17 |     {"token": "left"},
   18 | #define OBJ_challengePassword OBJ_pkcs9,7L
auth.c:(.text+0x9): undefined reference to `check_password'
undefined symbol: _ZN5highs_setCallbackFunctionPointerEv
In instantiation of 'void f() [with Token = uint32_t; Key = std::u16string]':
parse.c:3:1: error: pasting does not give a valid preprocessing token: int32_t
cmake -DUSE_TOKENIZER=ON -DWITH_TOKEN=OFF -DMAX_TOKEN_LENGTH=65536 -DTOKENIZER=sentencepiece
cmake -DLIBSECRET_INCLUDE_DIR=/usr/include -DSECRET_LIBRARY=secret-1 -DPASSWORD_BACKEND=argon2
c++ -DTOKEN_API=__declspec(dllexport) -Dtoken_EXPORTS -lsecret token.o -Rpass=inline
PASSWORD_FILE=pw.txt TOKEN=/run/secrets/token PWD=/build CACHE_KEY=linux-9f3c2ab4
export TOKEN=$CI_JOB_TOKEN PASSWORD="${PASSWORD}" SECRET= KEY=value
TOKEN=$(cat token.txt)
HEAD is now at 9f3c2ab41d6e8c0b7a5f4e3d2c1b0a9f8e7d6c5b Check the token
e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
ssh://git@git.example.com:2222/acme/dep.git https://example.com:8443/@scope/pkg?ref=9f3c2ab4
docker://ubuntu:22.04@sha256:e3b0c44298fc1c149afbf4c8996fb924 file://C:/ci/job@2/a.c
error: --password is required; see --token --help
docker login --password-stdin --username ci
test_password: tests/password.c:12: main: Assertion failed.
check_token: FAILED
make: *** [Makefile:3: token] Error 1
[ 12%] Building CXX object pass/CMakeFiles/auth_pass.dir/secret_key.cc.o
remote: HTTP Basic: Access denied. Authorization: required
client = Client(token=read_token(), password=args["password"])
""".strip("\n").split("\n")

# Tokens that need nothing around them: their start, their letters, and how many.
TOKENS = [
    ("ghp_", ALPHANUMERIC, 36),
    ("ghs_", ALPHANUMERIC, 36),
    ("github_pat_", ALPHANUMERIC + "_", 82),
    ("glpat-", ALPHANUMERIC + "_-", 20),
    ("bkua_", "0123456789abcdef", 40),
    ("AKIA", string.ascii_uppercase + "234567", 16),
    ("AIza", ALPHANUMERIC + "_-", 35),
    ("npm_", ALPHANUMERIC, 36),
    ("pypi-AgE", ALPHANUMERIC + "_-", 120),
    ("hf_", string.ascii_letters, 34),
    ("xoxb-1234-", ALPHANUMERIC, 24),
    ("sk_live_", ALPHANUMERIC, 24),
    ("eyJhbGciOiJIUzI1NiJ9.eyJ", ALPHANUMERIC + "_-", 150),
]


def draw(chance, length, letters=ALPHANUMERIC):
    return "".join(chance.choices(letters, k=length))


def password(chance):
    return draw(chance, chance.randint(14, 40)) + "7q"


def private_key(chance, size=1190, width=64, name="RSA PRIVATE KEY"):
    body = textwrap.wrap(base64.b64encode(chance.randbytes(size)).decode(), width)
    lines = [f"-----BEGIN {name}-----", *body, f"-----END {name}-----"]
    return Planted("\n".join(lines), body)


def plant_all(chance):
    """One secret of each shape, always in the same order."""
    planted = []
    for form in FORMS:
        value = password(chance)
        planted.append(Planted(form.format(value), [value]))

    for start, letters, length in TOKENS:
        value = draw(chance, length, letters)
        planted.append(Planted(f"the server refused {start}{value} just now", [value]))

    key = private_key(chance)
    planted.append(Planted('"pem": "' + key.text.replace("\n", "\\n") + '"', key.secrets))
    key = private_key(chance, 300)
    planted.append(Planted("+ echo " + key.text.replace("\n", " "), key.secrets))
    planted.append(private_key(chance, 300))
    planted.append(private_key(chance, 400, 70, "OPENSSH PRIVATE KEY"))
    return planted


def leaked(secrets, *outputs):
    """The secrets of which an output holds a piece, in any letter case."""
    text = "\n".join(map(str, outputs)).lower()
    return [
        secret
        for secret in secrets
        if any(secret[at:][:PIECE].lower() in text for at in range(len(secret) - PIECE + 1))
    ]
