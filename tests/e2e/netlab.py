"""A small internet in network and mount namespaces of its own, for the relay's tests.

Run as a program, this file is that internet's servers. Each logs what it gets, a line at a time.
"""

import contextlib
import copy
import functools
import hashlib
import http.server
import os
import resource
import socket
import socketserver
import ssl
import struct
import subprocess
import sys
import threading
from pathlib import Path

from harness import wait_for

# Addresses reserved for documentation. Here they are aliases of the loopback device.
PUBLIC, OTHER, PUBLIC_V6 = "203.0.113.10", "203.0.113.11", "2001:db8::10"
RESOLVERS = "127.0.0.53", "127.0.0.54"
ECHO, DIGEST, SOURCE, RESET, SINK = 7001, 7002, 7003, 7004, 7005
LOCAL_WEB, HTTP_PROXY, SOCKS_PROXY = 8001, 8002, 8003
RECORDS = {"inward.test": ["127.0.0.1"], "mixed.test": ["127.0.0.1", PUBLIC],
           "other.test": [OTHER], "six.test": [PUBLIC_V6], "missing.test": []}


class Lab:
    """Starts the servers. `files` is what the web servers serve."""

    def __init__(self, top):
        self.top, self.files, self.certificate = top, top / "files", top / "certificate.pem"
        top.chmod(0o755)
        self.files.mkdir()
        (self.files / "hello").write_text("hello\n")
        user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
        self.process = subprocess.Popen(
            ["unshare", *user, "--net", "--mount", sys.executable, "-B", __file__, top],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdout.readline() == b"ready\n"

    def admit(self, account):
        """From now on the account's programs run in the lab."""
        identity = (["--setuid", str(account.uid), "--setgid", str(account.uid)]
                    if os.geteuid() == 0 else ["--user", "--preserve-credentials"])
        enter = ["nsenter", "--target", str(self.process.pid), "--net", "--mount", *identity]
        outside = copy.copy(account)
        outside.uid = os.geteuid()
        account.start = lambda *argv, cwd=None, **options: outside.start(
            *enter, "env", "-C", cwd or account.work, *argv, **options)
        account.env["CURL_CA_BUNDLE"] = str(self.certificate)
        (self.top / "log").write_text("")
        return account

    def log(self):
        return (self.top / "log").read_text().splitlines()

    def stop(self):
        self.process.communicate()


def relay_pids(supervisor):
    """The supervisor's children that are not in the sandbox's PID namespace."""
    # The command may start before the helper that made its network has been reaped.
    wait_for(lambda: "sigmask:" in subprocess.getoutput(f"cat /proc/{supervisor.pid}/fdinfo/*"),
             "the supervisor to watch for signals")
    children = Path(f"/proc/{supervisor.pid}/task/{supervisor.pid}/children").read_text().split()
    return [int(pid) for pid in children if status_of(pid)["NSpid"] == pid]


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {key: value.strip() for key, value in (line.split(":", 1) for line in lines)}


def log(line):
    with open(Path(sys.argv[1]) / "log", "a") as file:
        file.write(line + "\n")


class Web(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_request(self, *_):
        log(f"web {self.connection.getsockname()[0]} {self.headers['Host']} {self.path}")

    def log_message(self, *_):
        pass

    def do_PUT(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers:
            size = int(self.rfile.readline(), 16)
            body += self.rfile.read(size + 2)[:size]
            if not size:
                break
        self.send_response(200)
        self.send_header("Content-Length", "65")
        self.end_headers()
        self.wfile.write(hashlib.sha256(body).hexdigest().encode() + b"\n")


def pump(source, target):
    while data := source.recv(1 << 16):
        target.sendall(data)
    target.shutdown(socket.SHUT_WR)


def echo(client, *_):
    pump(client, client)


def digest(client, *_):
    """Speaks first, and answers only once the client has finished."""
    client.sendall(b"ready\n")
    text = hashlib.sha256(client.makefile("rb").read()).hexdigest()
    log(f"digest {text}")
    client.sendall(text.encode())


def source(client, *_):
    block = bytes(range(256)) * 4096
    while True:
        client.sendall(block)


def reset(client, *_):
    client.recv(1)
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()


def sink(client, *_):
    """Finishes its own half at once, and goes on reading."""
    client.shutdown(socket.SHUT_WR)
    log(f"sink {len(client.makefile('rb').read())}")


def join(client, port, first=b""):
    """The proxies take every name for the public server's."""
    with socket.create_connection((PUBLIC, port)) as server:
        server.sendall(first)
        threading.Thread(target=quietly, args=(pump, client, server), daemon=True).start()
        pump(server, client)


def http_proxy(client, *_):
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        head += client.recv(1) or b"\r\n\r\n"
    method, target, _ = head.decode().split(" ", 2)
    log(f"proxy {method} {target}")
    if b"\r\nProxy-Authorization: Basic bWU6cEBzcw==\r\n" not in head:
        client.sendall(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n")
    elif method == "CONNECT":
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        join(client, int(target.rpartition(":")[2]))
    else:
        join(client, 80, f"GET /{target.split('/', 3)[3]} HTTP/1.0\r\n\r\n".encode())


def socks_proxy(client, *_):
    client.recv(99)
    client.sendall(b"\5\2")
    client.sendall(b"\1\0" if client.recv(99) == b"\1\2me\4p@ss" else b"\1\1")
    if request := client.recv(999):
        port = int.from_bytes(request[-2:], "big")
        log(f"socks {request[5:-2].decode()}:{port}")
        client.sendall(b"\5\0\0\1" + bytes(6))
        join(client, port)


def resolver(request, client, _):
    """Any name that RECORDS leaves out is the public server's. The second resolver knows only
    backup.test, which the first refuses to look up."""
    query, server = request
    labels, end = [], 12
    while query[end]:
        labels.append(query[end + 1:end + 1 + query[end]].decode())
        end += 1 + query[end]
    name, kind = ".".join(labels), query[end + 1:end + 3]
    log(f"dns {name}")
    family = socket.AF_INET if kind == b"\0\1" else socket.AF_INET6
    is_first = server.getsockname()[0] == RESOLVERS[0]
    known = RECORDS.get(name, [PUBLIC]) if is_first != (name == "backup.test") else []
    status = 0 if known else 5 if name == "backup.test" else 3
    found = [socket.inet_pton(family, text) for text in known
             if (":" in text) == (family == socket.AF_INET6)]
    header = struct.pack("!5H", 0x8180 | status, 1, len(found), 0, 0)
    answers = [b"\xc0\x0c" + kind + struct.pack("!HIH", 1, 60, len(data)) + data for data in found]
    server.sendto(query[:2] + header + query[12:end + 5] + b"".join(answers), client)


def quietly(function, *arguments):
    with contextlib.suppress(OSError, ValueError):
        function(*arguments)


def serve(host, port, handler, kind=socketserver.ThreadingTCPServer):
    settings = dict(address_family=socket.AF_INET6 if ":" in host else socket.AF_INET,
                    daemon_threads=True, request_queue_size=4096)
    server = type("Server", (kind,), settings)((host, port), functools.partial(quietly, handler))
    threading.Thread(target=server.serve_forever, daemon=True).start()


def main(top):
    resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
    (top / "resolv.conf").write_text("nameserver %s\nnameserver %s\nsearch corp.test\n" % RESOLVERS)
    (top / "hosts").write_text(f"127.0.0.1 localhost\n::1 localhost\n{PUBLIC} listed.test\n")
    subprocess.run(["sh", "-ec", f"""
        PATH=$PATH:/usr/sbin:/sbin
        ip link set lo up
        for address in {PUBLIC} {OTHER} {PUBLIC_V6}; do ip address add $address dev lo; done
        for file in resolv.conf hosts; do mount --bind $file /etc/$file; done
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lab \\
            -addext subjectAltName=DNS:web.test,DNS:other.test -keyout key.pem \\
            -out certificate.pem 2>/dev/null"""], cwd=top, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(top / "certificate.pem", top / "key.pem")
    tls.sni_callback = lambda _, name, __: log(f"tls {name}")
    web = functools.partial(Web, directory=top / "files")

    def secure_web(client, *rest):
        with tls.wrap_socket(client, server_side=True) as wrapped:
            web(wrapped, *rest)

    for host in PUBLIC, OTHER, PUBLIC_V6:
        for port, handler in {80: web, 443: secure_web, LOCAL_WEB: web, ECHO: echo, DIGEST: digest,
                              SOURCE: source, RESET: reset, SINK: sink}.items():
            serve(host, port, handler)
    for port, handler in {LOCAL_WEB: web, SOURCE: source, HTTP_PROXY: http_proxy,
                          SOCKS_PROXY: socks_proxy}.items():
        serve("127.0.0.1", port, handler)
    serve("::1", ECHO, echo)
    for host in RESOLVERS:
        serve(host, 53, resolver, socketserver.UDPServer)
    print("ready", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
