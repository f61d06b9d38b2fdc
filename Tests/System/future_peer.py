"""A peer from a later release, which speaks only version 99 of the wire protocol. Runs inside a lab host.

It prints the port and the TXT record to advertise it with.
"""

import contextlib
import hashlib
import socket
import ssl
import subprocess
import sys
from pathlib import Path


def openssl(arguments: str) -> bytes:
    return subprocess.run(["openssl", *arguments.split()], check=True, capture_output=True).stdout


def main(service_type: str) -> None:
    key, certificate = Path.home() / "key.pem", Path.home() / "certificate.pem"
    openssl(f"req -x509 -newkey ed25519 -nodes -subj /CN=future -keyout {key} -out {certificate}")
    peer_id = hashlib.sha256(openssl(f"pkey -in {key} -pubout -outform DER")[-32:]).hexdigest()[:32]
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    context.set_alpn_protocols(["earshot/1"])
    context.num_tickets = 0
    hello = bytes([1, 99, 99, 0, len(service_type)]) + service_type.encode()
    server = socket.create_server(("", 0), family=socket.AF_INET6, dualstack_ipv6=True)
    print(f"{server.getsockname()[1]} id={peer_id}", flush=True)
    while True:
        call, _ = server.accept()
        with contextlib.suppress(OSError), context.wrap_socket(call, server_side=True) as link:
            link.sendall(bytes([len(hello)]) + hello)
            while link.recv(4096):
                pass


if __name__ == "__main__":
    main(sys.argv[1])
