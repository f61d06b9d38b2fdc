"""A key pair, and the TLS settings that present it."""

import hashlib
import secrets
import ssl
import subprocess
import tempfile
from pathlib import Path

ED25519_KEY_HEADER = bytes.fromhex("302a300506032b6570032100")
ED25519_SECRET_HEADER = bytes.fromhex("302e020100300506032b657004220420")


def key_in(certificate: bytes) -> bytes:
    """The raw public key in a DER certificate."""
    start = certificate.index(ED25519_KEY_HEADER) + len(ED25519_KEY_HEADER)
    return certificate[start : start + 32]


def id_of(key: bytes) -> str:
    return hashlib.sha256(key).digest()[:16].hex()


def _pkeyutl(options: str, **files: bytes) -> subprocess.CompletedProcess[bytes]:
    """Each keyword is an option that names a file, with the contents of that file."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
            options += f" -{name} {name}"
        command = f"openssl pkeyutl -rawin -keyform DER {options}"
        return subprocess.run(command.split(), cwd=folder, capture_output=True, check=False)


def is_signature(signature: bytes, message: bytes, key: bytes) -> bool:
    return not _pkeyutl(
        "-verify -pubin", inkey=ED25519_KEY_HEADER + key, sigfile=signature, **{"in": message}
    ).returncode


class Identity:
    def __init__(self, secret: bytes | None = None) -> None:
        self.secret = secret or secrets.token_bytes(32)
        pem = ssl.DER_cert_to_PEM_cert(ED25519_SECRET_HEADER + self.secret).replace("CERTIFICATE", "PRIVATE KEY")
        command = "openssl req -x509 -subj /CN=peer -key /dev/stdin"
        certificate = subprocess.run(command.split(), input=pem, check=True, capture_output=True, text=True).stdout
        self.key = key_in(ssl.PEM_cert_to_DER_cert(certificate))
        self.id = id_of(self.key)
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.context.minimum_version = ssl.TLSVersion.TLSv1_3
        self.context.set_alpn_protocols(["earshot/1"])
        # There is no authority to ask: the handshake proves the key, and only the key counts.
        self.context.check_hostname = False
        self.context.verify_mode = ssl.CERT_NONE
        with tempfile.NamedTemporaryFile("w") as file:
            print(pem + certificate, file=file, flush=True)
            self.context.load_cert_chain(file.name)

    def sign(self, message: bytes) -> bytes:
        return _pkeyutl("-sign", inkey=ED25519_SECRET_HEADER + self.secret, **{"in": message}).stdout
