"""The names of files and folders that hold keys, and that Chaos therefore never reads."""

import re

PRIVATE_FOLDER = re.compile(r"\.(?:git|hg|svn|ssh|gnupg|aws|azure|kube|env|envs|secrets)", re.IGNORECASE)
_ENV_FILE = re.compile(r"\.env(?:rc)?(?:[^a-z].*)?|.*\.env(?:\.(?![cm]?[jt]sx?$).*|~)?|\.flaskenv|\.dev\.vars", re.I)
_EXAMPLE = re.compile(r".*[._-](?:example|sample|template|dist)(?:\.env)?|(?:example|sample)\.env", re.IGNORECASE)
_KEY_FILE = re.compile(
    r"""(?: .*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|ovpn|tfstate|tfvars|secrets?)
          | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]*)? | kubeconfig
          | [._](?:git|netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg|my\.cnf|vault-token)
          | \.?(?:credentials?|secrets?)(?:(?:\.\w+)?\.(?:json|ya?ml|toml|ini|cfg|conf|txt|xml|csv|properties))?
          | (?:client[_-]secret|service[_-]?account).*\.json
        )(?:\.(?:bak|backup|old|orig)|~)?""",
    re.IGNORECASE | re.VERBOSE,
)


def is_private_file(name: str) -> bool:
    return bool(_KEY_FILE.fullmatch(name) or (_ENV_FILE.fullmatch(name) and not _EXAMPLE.fullmatch(name)))
