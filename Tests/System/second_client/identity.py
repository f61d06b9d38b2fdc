"""A key pair, and the TLS settings that present it."""

import hashlib
import ssl
import subprocess
import tempfile

ED25519_KEY_HEADER = bytes.fromhex("302a300506032b6570032100")


def key_in(certificate: bytes) -> bytes:
    """The raw public key in a DER certificate."""
    start = certificate.index(ED25519_KEY_HEADER) + len(ED25519_KEY_HEADER)
    return certificate[start : start + 32]


def id_of(key: bytes) -> str:
    return hashlib.sha256(key).digest()[:16].hex()


class Identity:
    def __init__(self) -> None:
        command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=peer -keyout -"
        pem = subprocess.run(command.split(), check=True, capture_output=True, text=True).stdout
        self.key = key_in(ssl.PEM_cert_to_DER_cert(pem[pem.index("-----BEGIN CERTIFICATE") :]))
        self.id = id_of(self.key)
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.context.minimum_version = ssl.TLSVersion.TLSv1_3
        self.context.set_alpn_protocols(["earshot/1"])
        # There is no authority to ask: the handshake proves the key, and only the key counts.
        self.context.check_hostname = False
        self.context.verify_mode = ssl.CERT_NONE
        with tempfile.NamedTemporaryFile("w") as file:
            print(pem, file=file, flush=True)
            self.context.load_cert_chain(file.name)
